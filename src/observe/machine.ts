import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import {
  DescribeLaunchTemplateVersionsCommand,
  type LaunchTemplateVersion,
  type ResponseLaunchTemplateData,
} from "@aws-sdk/client-ec2";

import type { Aws } from "../aws/clients.ts";
import type { Machine } from "../model/live.ts";
import { unlessMissing } from "../model/trouble.ts";
import { bottlerocketSettingsIn } from "./user-data.ts";

/** What every group of a cluster is read against. The promises are calls that are under way already. */
export interface Surroundings {
  readonly clusterName: string;
  readonly clusterStack?: string;
  readonly clusterSecurityGroupId?: string;
  readonly securityGroups: Promise<ReadonlyMap<string, string | undefined>>;
  readonly scalingGroups: Promise<readonly AutoScalingGroup[]>;
}

/** Undefined if there is no such template or version, as when it was deleted under a running group. */
export async function templateVersion(
  { ec2 }: Aws,
  id: string | undefined,
  version = "$Default",
): Promise<LaunchTemplateVersion | undefined> {
  if (!id) return undefined;
  const command = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: id, Versions: [version] });
  return (await unlessMissing(ec2.send(command)))?.LaunchTemplateVersions?.[0];
}

export async function machineOf(
  data: ResponseLaunchTemplateData | undefined,
  group: { readonly stack?: string; readonly bottlerocket: boolean },
  around: Surroundings,
): Promise<Machine> {
  const stacks = await around.securityGroups;
  const ownStacks = [group.stack, around.clusterStack].filter((stack) => stack !== undefined);
  const onInterfaces = data?.NetworkInterfaces?.flatMap(({ Groups }) => Groups ?? []) ?? [];
  const securityGroupIds = [...new Set([...(data?.SecurityGroupIds ?? []), ...onInterfaces])].sort();
  const bottlerocketSettings = bottlerocketSettingsIn(data?.UserData);
  // Bottlerocket keeps images and pods on a second volume, which is the one that files describe.
  const devices = group.bottlerocket || bottlerocketSettings ? ["/dev/xvdb"] : ["/dev/xvda", "/dev/sda1"];
  const volume = data?.BlockDeviceMappings?.find(({ DeviceName = "" }) => devices.includes(DeviceName))?.Ebs;
  const isGp3 = volume?.VolumeType === "gp3";
  const tokens = data?.MetadataOptions?.HttpTokens;
  return {
    ami: data?.ImageId,
    securityGroupIds,
    attachIDs: securityGroupIds.filter(
      (id) => id !== around.clusterSecurityGroupId && !ownStacks.some((stack) => stack === stacks.get(id)),
    ),
    volumeSize: volume?.VolumeSize,
    volumeType: volume?.VolumeType,
    volumeIOPS: volume?.Iops ?? (isGp3 ? 3000 : undefined),
    volumeThroughput: volume?.Throughput ?? (isGp3 ? 125 : undefined),
    volumeEncrypted: volume && (volume.Encrypted ?? false),
    disableIMDSv1: tokens && tokens === "required",
    ebsOptimized: data?.EbsOptimized,
    enableDetailedMonitoring: data && (data.Monitoring?.Enabled ?? false),
    bottlerocketSettings,
  };
}
