import { terminate } from "../../autoscaling/capacity.ts";
import { stockAmi } from "../../catalog/amis.ts";
import type { Cloud } from "../../cloud/cloud.ts";
import { launchFrom } from "../node-groups/provision.ts";

/** Leaves a group as a roll to the newest release does that fails half way. The group keeps its own release. */
export function halfRoll(cloud: Cloud, clusterName: string, groupName: string): void {
  cloud.timeline.settle();
  const { region, cluster } = cloud.clusters().find((each) => each.cluster.name === clusterName) ?? {};
  const group = cluster?.nodeGroups.get(groupName);
  if (!region || !cluster || !group?.image.ami) {
    throw new Error(`The sandbox has no managed group ${groupName} on one of AWS's images in ${clusterName}`);
  }
  const { autoScalingGroup: scaling, image } = group;
  const before = scaling.template;
  launchFrom(region, cluster, group, { ...image, ami: stockAmi(group.image.ami.type, image.minor) }, cloud.now());
  for (const { id } of scaling.instances.slice(0, Math.ceil(scaling.instances.length / 2))) {
    terminate(region, scaling, id, false, cloud.now());
  }
  scaling.template = before;
}
