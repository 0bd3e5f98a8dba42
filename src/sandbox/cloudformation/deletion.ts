import { removeAutoScalingGroup } from "../autoscaling/lifecycle.ts";
import { securityGroupsOf } from "../ec2/template-data.ts";
import { startNodeGroupDeletion } from "../eks/node-groups/delete.ts";
import type { Cluster, NodeGroup } from "../eks/records.ts";
import { findRole, profilesOf } from "../iam/roles.ts";
import { AwsError } from "../wire/aws-error.ts";
import type { Call } from "../wire/service.ts";
import type { Stack, StackResource } from "./records.ts";

function nodeGroupOf({ region }: Call, { type, id }: StackResource): [Cluster, NodeGroup] | undefined {
  const [clusterName = "", name = ""] = id.split("/");
  const cluster = type === "AWS::EKS::Nodegroup" ? region.clusters.get(clusterName) : undefined;
  const group = cluster?.nodeGroups.get(name);
  return cluster && group && [cluster, group];
}

/** The node group goes first. If that fails, what it depends on is left alone. */
export function startStackDeletion(call: Call, stack: Stack): void {
  const { cloud } = call;
  const strike = cloud.faults.strikeUpdate("DeleteStack");
  const sabotaged = strike?.kind === "fail-update";
  const remaining = stack.resources.filter(({ status }) => status !== "DELETE_COMPLETE");
  const [found] = remaining.flatMap((resource) => [nodeGroupOf(call, resource)]).filter((each) => each !== undefined);
  let refusal = sabotaged ? "Internal failure." : undefined;
  try {
    if (found && !sabotaged) startNodeGroupDeletion(call, ...found);
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    refusal = error.message;
  }
  Object.assign(stack, { status: "DELETE_IN_PROGRESS", reason: "User Initiated" });

  const isHeld = (): boolean =>
    (strike?.kind === "stall-update" && strike.lasts()) ||
    remaining.some((resource) => nodeGroupOf(call, resource)?.[1].status === "DELETING");
  const finish = (): void => {
    for (const resource of remaining) {
      resource.reason = refusal ?? remove(call, resource);
      resource.status = resource.reason ? "DELETE_FAILED" : "DELETE_COMPLETE";
      if (resource.reason && (refusal || resource.type === "AWS::EKS::Nodegroup")) break;
    }
    const failures = remaining.filter(({ status }) => status === "DELETE_FAILED").map(({ logicalId }) => logicalId);
    stack.status = failures.length > 0 ? "DELETE_FAILED" : "DELETE_COMPLETE";
    stack.reason =
      failures.length > 0 ? `The following resource(s) failed to delete: [${failures.join(", ")}].` : undefined;
  };
  cloud.timeline.after(cloud.updateTimeMs, finish, isHeld);
}

/** Gives the reason if it cannot be deleted. As in AWS, a launch template goes whoever uses it. */
function remove(call: Call, resource: StackResource): string | undefined {
  const { cloud, region } = call;
  const { type, id } = resource;
  if (type === "AWS::EKS::Nodegroup") return nodeGroupOf(call, resource)?.[1].issues[0]?.message;
  if (type === "AWS::AutoScaling::AutoScalingGroup") removeAutoScalingGroup(region, id);
  if (type === "AWS::IAM::InstanceProfile") cloud.instanceProfiles.delete(id);
  if (type === "AWS::EKS::AccessEntry") {
    const [principalArn = "", clusterName = ""] = id.split("|");
    region.clusters.get(clusterName)?.accessEntries.delete(principalArn);
  }
  if (type === "AWS::EC2::LaunchTemplate") region.launchTemplates.delete(id);
  if (type === "AWS::EC2::SecurityGroup") {
    const rules = [...region.groupRules.values()];
    const isUsed =
      [...region.interfaces.values()].some(({ securityGroupId }) => securityGroupId === id) ||
      region.instances.some(({ launchedFrom }) => securityGroupsOf(launchedFrom.data).includes(id)) ||
      rules.some(({ groupId, referencedId }) => referencedId === id && groupId !== id);
    if (isUsed) return `resource ${id} has a dependent object`;
    region.securityGroups.delete(id);
    for (const rule of rules) if (rule.groupId === id) region.groupRules.delete(rule.id);
  }
  const role = type === "AWS::IAM::Role" ? findRole(cloud, id) : undefined;
  if (role && profilesOf(cloud, role).length > 0) {
    return "Cannot delete entity, must remove roles from instance profile first.";
  }
  if (role) cloud.roles.delete(role.arn);
  return undefined;
}
