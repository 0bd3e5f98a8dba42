import { DescribeNodegroupCommand } from "@aws-sdk/client-eks";
import type { Aws } from "../../aws/clients.ts";
import { given } from "../../aws/errors.ts";
import { templateVersion } from "../../aws/launch-templates.ts";
import { listGroups } from "../../aws/node-groups.ts";
import { unfinishedRoll } from "../../aws/rolls.ts";
import { listedScalingGroup } from "../../aws/scaling-groups.ts";
import { isUnderWay, type UnfinishedRoll } from "../../model/updates.ts";

export async function observeRoll(
  aws: Aws,
  clusterName: string,
  nodegroupName: string,
): Promise<UnfinishedRoll | undefined> {
  const { nodegroup } = await aws.eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName }));
  const group = given(nodegroup, "the node group");
  const scalingGroup = await listedScalingGroup(aws, clusterName, group.resources?.autoScalingGroups?.[0]?.name);
  const roll = await unfinishedRoll(aws, group, scalingGroup, (await listGroups(aws, clusterName)).length);
  const [present, next] = [group.launchTemplate, roll?.params.LaunchTemplateVersion];
  if (!roll || !isUnderWay(roll) || !next) return roll;
  const [from, to] = await Promise.all([present?.version, next].map((each) => templateVersion(aws, present?.id, each)));
  return { ...roll, template: { from: { ...from?.LaunchTemplateData }, description: to?.VersionDescription } };
}
