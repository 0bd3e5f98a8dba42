import type { DesiredNodeGroup, InstancesDistribution } from "../../model/desired.ts";
import { addAutoScalingGroup } from "../autoscaling/capacity.ts";
import type { InstanceMix, Sizes } from "../autoscaling/records.ts";
import { hexId } from "../cloud/ids.ts";
import type { Subnet } from "../ec2/records.ts";
import { addNodeGroup } from "../eks/node-groups/provision.ts";
import { admitManagedRole } from "../eks/nodes/node-access.ts";
import type { Cluster } from "../eks/records.ts";
import { type SeededImage, seedImage } from "./images.ts";
import { instanceName, seedTemplate, templateDataFor } from "./launch-template.ts";
import { type Network, subnetsFor } from "./network.ts";
import { seedNodeAccess } from "./node-access.ts";
import { seedNodeRole } from "./roles.ts";
import { listed, nodeLabels, type Seed, stackName, stackTags } from "./seed.ts";

const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" } as const;

/** What both kinds of group are made from. */
interface Parts {
  readonly instanceTypes: readonly string[];
  readonly image: SeededImage;
  readonly nodeRole: string;
  readonly sizes: Sizes;
  readonly subnets: readonly Subnet[];
}

export function seedNodeGroup(seed: Seed, cluster: Cluster, network: Network, group: DesiredNodeGroup): void {
  const named = listed(group.instancesDistribution?.instanceTypes) ?? group.instanceTypes ?? [];
  const [firstType = seed.tool.instanceType, ...otherTypes] = named;
  for (const type of named) seed.region.seededInstanceTypes.add(type);
  const parts = {
    instanceTypes: [firstType, ...otherTypes],
    image: seedImage(seed, group, cluster.minor, firstType),
    nodeRole: seedNodeRole(seed, group),
    sizes: sizesOf(group),
    subnets: subnetsFor(network, group),
  };
  (group.kind === "managed" ? seedManaged : seedSelfManaged)(seed, cluster, group, parts);
}

function sizesOf(group: DesiredNodeGroup): Sizes {
  const minSize = group.minSize ?? group.desiredCapacity ?? Math.min(2, group.maxSize ?? 2);
  const desiredSize = group.desiredCapacity ?? minSize;
  return { minSize, desiredSize, maxSize: group.maxSize ?? Math.max(1, minSize, desiredSize) };
}

function seedManaged(seed: Seed, cluster: Cluster, group: DesiredNodeGroup, { image, ...parts }: Parts): void {
  const template = seedTemplate(seed, group, templateDataFor(seed, cluster, group, image));
  const { maxUnavailable = 1, maxUnavailablePercentage } = group.updateConfig ?? {};
  admitManagedRole(seed.cloud, seed.region, cluster, parts.nodeRole);
  // Rafay lets a file list the cluster's own security group only for a group that it took over from another tool.
  const imported =
    seed.file.format !== "eksctl" && group.securityGroups?.attachIDs?.includes(cluster.vpc.clusterSecurityGroupId);
  const { autoScalingGroup } = addNodeGroup(
    seed.region,
    cluster,
    {
      ...parts,
      name: group.name,
      image: { minor: image.stock.minor, ami: template.data.ImageId ? undefined : image.stock, template },
      capacityType: group.spot ? "SPOT" : "ON_DEMAND",
      labels: nodeLabels(seed, group),
      taints: (group.taints ?? []).map(({ key, value, effect }) => ({
        key,
        value: value || undefined,
        effect: EFFECTS[effect],
      })),
      tags: imported ? { ...seed.file.tags, ...group.tags } : stackTags(seed, group),
      updateConfig: maxUnavailablePercentage ? { maxUnavailablePercentage } : { maxUnavailable },
      nodeRepairConfig: group.nodeRepairConfig,
    },
    seed.now,
  );
  if (group.propagateASGTags) autoScalingGroup.tags = { ...group.tags, ...autoScalingGroup.tags };
}

function distributionOf(wanted: InstancesDistribution): InstanceMix["distribution"] {
  const { spotAllocationStrategy = "lowest-price" } = wanted;
  return {
    OnDemandAllocationStrategy: "prioritized",
    OnDemandBaseCapacity: wanted.onDemandBaseCapacity ?? 0,
    OnDemandPercentageAboveBaseCapacity: wanted.onDemandPercentageAboveBaseCapacity ?? 100,
    SpotAllocationStrategy: spotAllocationStrategy,
    SpotInstancePools: wanted.spotInstancePools ?? (spotAllocationStrategy === "lowest-price" ? 2 : undefined),
    SpotMaxPrice: wanted.maxPrice?.toString(),
  };
}

function seedSelfManaged(seed: Seed, cluster: Cluster, group: DesiredNodeGroup, parts: Parts): void {
  const { region } = seed;
  const { image, instanceTypes, sizes, subnets } = parts;
  const { instancesDistribution } = group;
  const discovery = group.iam?.withAddonPolicies?.autoScaler && {
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${cluster.name}`]: "owned",
  };
  addAutoScalingGroup(region, {
    name: `${stackName(seed, group)}-NodeGroup-${hexId(12, cluster.arn, group.name).toUpperCase()}`,
    createdAt: seed.now,
    sizes,
    subnets,
    template: seedTemplate(seed, group, {
      ...templateDataFor(seed, cluster, group, image),
      ImageId: image.customId ?? region.publish(image.stock),
      InstanceType: instanceTypes[0],
      IamInstanceProfile: { Arn: seedNodeAccess(seed, cluster, group, parts.nodeRole) },
    }),
    kubelet: {
      cluster: cluster.name,
      minor: image.stock.minor,
      labels: nodeLabels(seed, group),
      taints: (group.taints ?? []).map(({ key, value, effect }) => ({ key, value: value || undefined, effect })),
      toolDomain: seed.tool.domain,
    },
    mix: instancesDistribution && { instanceTypes, distribution: distributionOf(instancesDistribution) },
    capacityRebalance: instancesDistribution?.capacityRebalance ?? false,
    tags: {
      Name: instanceName(seed, group),
      ...stackTags(seed, group),
      ...discovery,
      [`kubernetes.io/cluster/${cluster.name}`]: "owned",
    },
  });
}
