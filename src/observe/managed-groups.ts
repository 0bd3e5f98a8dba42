import type { Nodegroup } from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { templateVersion } from "../aws/launch-templates.ts";
import { withEachGroup } from "../aws/node-groups.ts";
import { isMixed } from "../aws/rolls.ts";
import { instancesOf } from "../aws/scaling-groups.ts";
import { describeIssue, fromEksTaint, fromTagList } from "../aws/shapes.ts";
import { CUSTOM_AMI } from "../model/images.ts";
import type { LiveManagedGroup } from "../model/live.ts";
import { makerOf } from "../model/maker.ts";
import { kubeletSettingsIn } from "./kubelet-settings.ts";
import { machineOf, type Surroundings } from "./machine.ts";
import { stackOf } from "./stacks.ts";

export function observeManagedGroups(aws: Aws, around: Surroundings): Promise<LiveManagedGroup[]> {
  return withEachGroup(aws, around.clusterName, (group) => managedGroup(aws, group, around));
}

async function managedGroup(aws: Aws, group: Nodegroup, around: Surroundings): Promise<LiveManagedGroup> {
  const { launchTemplate, scalingConfig, updateConfig, tags = {} } = group;
  const amiType = given(group.amiType, "the node group's AMI type");
  const stack = stackOf(tags);
  const found = around.isOutline ? undefined : await templateVersion(aws, launchTemplate?.id, launchTemplate?.version);
  const template = found?.LaunchTemplateData;
  const machine = await machineOf(template, { stack, bottlerocket: amiType.startsWith("BOTTLEROCKET") }, around);

  // An autoscaler writes to the Auto Scaling group, and EKS catches up later. But a roll inflates that group.
  const scalingGroupName = group.resources?.autoScalingGroups?.[0]?.name;
  const scalingGroup = (await around.scalingGroups).find((each) => each.AutoScalingGroupName === scalingGroupName);
  const size = group.status === "ACTIVE" ? scalingGroup?.DesiredCapacity : undefined;

  // A tool names its template after itself or after the stack, or at least has it put the tool's tags on instances.
  const ofTool =
    makerOf(tags) !== "other" &&
    (found?.LaunchTemplateName === stack ||
      found?.LaunchTemplateName?.startsWith("daytwo-") ||
      makerOf(machine.tags ?? {}) !== "other");

  return {
    kind: "managed",
    createdAt: group.createdAt?.toISOString(),
    name: given(group.nodegroupName, "the node group's name"),
    status: given(group.status, "the node group's status"),
    healthIssues: group.health?.issues?.map(describeIssue) ?? [],
    version: given(group.version, "the node group's version"),
    releaseVersion: group.releaseVersion,
    amiType,
    spot: group.capacityType === "SPOT",
    instanceTypes: group.instanceTypes?.length ? group.instanceTypes : [template?.InstanceType ?? []].flat(),
    desiredCapacity: size ?? given(scalingConfig?.desiredSize, "the node group's size"),
    minSize: given(scalingConfig?.minSize, "the node group's minimum"),
    maxSize: given(scalingConfig?.maxSize, "the node group's maximum"),
    labels: group.labels ?? {},
    taints: group.taints?.map(fromEksTaint) ?? [],
    tags,
    stack,
    subnets: (group.subnets ?? []).toSorted(),
    roleArn: given(group.nodeRole, "the node group's role"),
    updateConfig: {
      maxUnavailable: updateConfig?.maxUnavailable,
      maxUnavailablePercentage: updateConfig?.maxUnavailablePercentage,
    },
    updateStrategy: updateConfig?.updateStrategy ?? "DEFAULT",
    nodeRepairConfig: { ...group.nodeRepairConfig, enabled: group.nodeRepairConfig?.enabled ?? false },
    launchTemplate: launchTemplate?.id ? { id: launchTemplate.id, version: launchTemplate.version ?? "" } : undefined,
    templateOrigin: launchTemplate?.id ? (found ? (ofTool ? "tool" : "user") : "gone") : undefined,
    scalingGroupTags: scalingGroup && fromTagList(scalingGroup.Tags),
    machine: { ...machine, volumeSize: machine.volumeSize ?? group.diskSize },
    kubelet: kubeletSettingsIn(template?.UserData, amiType === CUSTOM_AMI || (!!launchTemplate && !template)),
    instances: instancesOf(scalingGroup),
    mixed: isMixed(scalingGroup),
  };
}
