import type { TextMap } from "../../../model/desired.ts";
import { addAutoScalingGroup } from "../../autoscaling/capacity.ts";
import type { Sizes } from "../../autoscaling/records.ts";
import { uuid } from "../../cloud/ids.ts";
import type { Region } from "../../cloud/region.ts";
import type { Subnet } from "../../ec2/records.ts";
import { securityGroupsOf, type TemplateData } from "../../ec2/template-data.ts";
import { addTemplate, addVersion } from "../../ec2/template-store.ts";
import { type Cluster, type NodeGroup, type NodeImage, newResource, type Resource } from "../records.ts";

// What EKS builds behind a managed node group: a launch template of its own, and an Auto Scaling group that runs it.

interface NodeGroupSettings
  extends Omit<NodeGroup, keyof Resource | "autoScalingGroup" | "issues" | "imageHistory" | "joined" | "surge"> {
  readonly name: string;
  readonly tags: TextMap;
  readonly sizes: Sizes;
  readonly subnets: readonly Subnet[];
}

/** EKS adds the cluster's security group only if the user's template names none. */
function launchData(region: Region, cluster: Cluster, { ami, template }: NodeImage): TemplateData {
  const data = template?.data ?? {};
  return {
    ...data,
    ImageId: ami ? region.publish(ami) : data.ImageId,
    SecurityGroupIds: securityGroupsOf(data).length > 0 ? data.SecurityGroupIds : [cluster.vpc.clusterSecurityGroupId],
  };
}

export function addNodeGroup(region: Region, cluster: Cluster, wanted: NodeGroupSettings, now: Date): NodeGroup {
  const { name, tags, sizes, subnets, ...settings } = wanted;
  // A group that takes a deleted one's name must not take its ids too.
  const namesakes = cluster.deletedGroups.filter((deleted) => deleted === name);
  const id = uuid(cluster.arn, "nodegroup", name, ...namesakes);
  const spot = settings.capacityType === "SPOT";
  const owner = { "eks:cluster-name": cluster.name, "eks:nodegroup-name": name };
  const template = addTemplate(region, { name: `eks-${id}`, tags: owner }, now);
  const autoScalingGroup = addAutoScalingGroup(region, {
    name: `eks-${name}-${id}`,
    createdAt: now,
    subnets,
    sizes,
    template: addVersion(template, launchData(region, cluster, settings.image), now),
    capacityRebalance: true,
    mix: {
      instanceTypes: settings.instanceTypes ?? [],
      distribution: {
        OnDemandAllocationStrategy: "prioritized",
        OnDemandBaseCapacity: 0,
        OnDemandPercentageAboveBaseCapacity: spot ? 0 : 100,
        SpotAllocationStrategy: spot ? "price-capacity-optimized" : "lowest-price",
      },
    },
    // EKS makes every managed group discoverable, whether or not an autoscaler runs.
    tags: {
      ...owner,
      "k8s.io/cluster-autoscaler/enabled": "true",
      [`k8s.io/cluster-autoscaler/${cluster.name}`]: "owned",
      [`kubernetes.io/cluster/${cluster.name}`]: "owned",
    },
  });
  const arn = region.arn("eks", `nodegroup/${cluster.name}/${name}/${id}`);
  const state = {
    imageHistory: new Map([[autoScalingGroup.template, settings.image]]),
    issues: [],
    joined: true,
    surge: 0,
  };
  const group = { ...newResource(name, arn, tags, now), ...settings, ...state, autoScalingGroup };
  cluster.nodeGroups.set(name, group);
  return group;
}

/** From now on, the group's new instances start from this image. */
export function launchFrom(region: Region, cluster: Cluster, group: NodeGroup, image: NodeImage, now: Date): void {
  const { autoScalingGroup } = group;
  autoScalingGroup.template = addVersion(autoScalingGroup.template.template, launchData(region, cluster, image), now);
  group.imageHistory.set(autoScalingGroup.template, image);
}
