import type { TextMap } from "../../model/desired.ts";
import type { Cloud } from "../cloud/cloud.ts";
import { uuid } from "../cloud/ids.ts";
import type { Region } from "../cloud/region.ts";
import { withoutKeys } from "../cloud/tags.ts";
import type { Stack, StackResource } from "./records.ts";

const STACK_TAG = "aws:cloudformation:stack-name";

/** Puts each resource that a seed has tagged with a stack's name into that stack, unless it is there already. */
export function gatherStacks(cloud: Cloud, region: Region): void {
  function gather(tags: TextMap, type: StackResource["type"], logicalId: string, id: string): void {
    const name = tags[STACK_TAG];
    if (!name) return;
    const stack: Stack = region.stacks.get(name) ?? {
      name,
      id: region.arn("cloudformation", `stack/${name}/${uuid(region.name, name)}`),
      createdAt: cloud.now(),
      tags: withoutKeys(tags, [STACK_TAG]),
      status: "CREATE_COMPLETE",
      // eksctl protects every stack that it makes.
      isProtected: true,
      resources: [],
    };
    region.stacks.set(name, stack);
    if (!stack.resources.some((each) => each.type === type && each.id === id)) {
      stack.resources.push({ type, logicalId, id, status: "CREATE_COMPLETE" });
    }
  }

  for (const cluster of region.clusters.values()) {
    gather(cluster.tags, "AWS::EKS::Cluster", "ControlPlane", cluster.name);
    for (const { name, tags } of cluster.nodeGroups.values()) {
      gather(tags, "AWS::EKS::Nodegroup", "ManagedNodeGroup", `${cluster.name}/${name}`);
    }
  }
  for (const { name, tags } of region.autoScalingGroups.values()) {
    gather(tags, "AWS::AutoScaling::AutoScalingGroup", "NodeGroup", name);
  }
  for (const { id, tags } of region.launchTemplates.values()) {
    gather(tags, "AWS::EC2::LaunchTemplate", "LaunchTemplate", id);
  }
  for (const { id, name, tags } of region.securityGroups.values()) {
    gather(tags, "AWS::EC2::SecurityGroup", name.replace(/^.*-/, ""), id);
  }
  for (const { name: cluster, accessEntries } of region.clusters.values()) {
    for (const { principalArn, tags } of accessEntries.values()) {
      gather(tags, "AWS::EKS::AccessEntry", "AccessEntry", `${principalArn}|${cluster}`);
    }
  }
  // Roles are global, and clusters of one name in two regions have stacks of one name.
  for (const { name, tags, seededIn } of cloud.instanceProfiles.values()) {
    if (seededIn === region.name) gather(tags, "AWS::IAM::InstanceProfile", "NodeInstanceProfile", name);
  }
  for (const { name, tags, trustPolicy, seededIn } of cloud.roles.values()) {
    if (seededIn !== region.name) continue;
    gather(tags, "AWS::IAM::Role", trustPolicy.includes("ec2.") ? "NodeInstanceRole" : "ServiceRole", name);
  }
}
