import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import { fromTagList } from "../aws/shapes.ts";
import type { Machine } from "../model/live.ts";
import { bottlerocketSettingsIn, familyOfUserData } from "./user-data.ts";

/** What every group of a cluster is read against. The promises are calls that are under way already. */
export interface Surroundings {
  readonly clusterName: string;
  readonly clusterStack?: string;
  readonly clusterSecurityGroupId?: string;
  /** Leaves out the managed groups' templates and the others' images, which are the last to be read. */
  readonly isOutline: boolean;
  readonly securityGroups: Promise<ReadonlyMap<string, string | undefined>>;
  readonly scalingGroups: Promise<readonly AutoScalingGroup[]>;
}

export async function machineOf(
  data: ResponseLaunchTemplateData | undefined,
  group: { readonly stack?: string; readonly bottlerocket: boolean },
  around: Surroundings,
): Promise<Machine> {
  const stacks = await around.securityGroups;
  const ownStacks = [group.stack, around.clusterStack].filter((stack) => stack !== undefined);
  const isImplicit = (id: string): boolean =>
    id === around.clusterSecurityGroupId || ownStacks.some((stack) => stack === stacks.get(id));
  return machineWith(data, group.bottlerocket, isImplicit);
}

/** `isImplicit` tells the security groups that a file need not list. */
export function machineWith(
  data: ResponseLaunchTemplateData | undefined,
  bottlerocket: boolean,
  isImplicit: (id: string) => boolean,
): Machine {
  const onInterfaces = data?.NetworkInterfaces?.flatMap(({ Groups }) => Groups ?? []) ?? [];
  const securityGroupIds = [...new Set([...(data?.SecurityGroupIds ?? []), ...onInterfaces])].sort();
  const bottlerocketSettings = bottlerocketSettingsIn(data?.UserData);
  // Bottlerocket keeps images and pods on a second volume, which is the one that files describe.
  const devices = bottlerocket || bottlerocketSettings ? ["/dev/xvdb"] : ["/dev/xvda", "/dev/sda1"];
  const volume = data?.BlockDeviceMappings?.find(({ DeviceName = "" }) => devices.includes(DeviceName))?.Ebs;
  const isGp3 = volume?.VolumeType === "gp3";
  const tokens = data?.MetadataOptions?.HttpTokens;
  return {
    ami: data?.ImageId,
    instanceType: data?.InstanceType,
    securityGroupIds,
    attachIDs: securityGroupIds.filter((id) => !isImplicit(id)),
    volumeSize: volume?.VolumeSize,
    volumeType: volume?.VolumeType,
    volumeIOPS: volume?.Iops ?? (isGp3 ? 3000 : undefined),
    volumeThroughput: volume?.Throughput ?? (isGp3 ? 125 : undefined),
    volumeEncrypted: volume && (volume.Encrypted ?? false),
    disableIMDSv1: tokens && tokens === "required",
    hopLimit: data?.MetadataOptions?.HttpPutResponseHopLimit,
    ebsOptimized: data?.EbsOptimized,
    enableDetailedMonitoring: data && (data.Monitoring?.Enabled ?? false),
    bottlerocketSettings,
    userDataFamily: familyOfUserData(data?.UserData),
    tags: fromTagList(data?.TagSpecifications?.flatMap(({ Tags }) => Tags ?? [])),
  };
}
