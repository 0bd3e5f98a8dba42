import { DaytwoError } from "../model/errors.ts";
import { instanceType, REAL_INSTANCE_TYPES } from "./catalog/instance-types.ts";
import { VCPU_QUOTAS } from "./catalog/quotas.ts";
import type { Cloud } from "./cloud/cloud.ts";
import type { Region } from "./cloud/region.ts";
import { gatherStacks } from "./cloudformation/stacks.ts";
import type { Instance, LaunchFailure, Subnet } from "./ec2/records.ts";

// What EC2 can run out of: vCPU quota, addresses, and zones that offer a type.

/** Shortages and obstacles to rehearse. They hold in every region that has a cluster. */
export interface Limits {
  /** The value of each vCPU quota. What the seeds run counts against it. */
  readonly vcpuQuota?: number;
  /** How many addresses are free at the start, by subnet id, or by zone for each subnet there. */
  readonly freeAddresses?: Readonly<Record<string, number>>;
  readonly notOffered?: readonly { readonly type: string; readonly zone: string }[];
  /** Node groups whose stack has a security group that a detached network interface still uses. */
  readonly strayInterfaces?: readonly string[];
}

const GENEROUS_VCPU_QUOTA = 1_000_000;
const RESERVED_ADDRESSES = 5;

/** Call it once the seeds are in. They exist whatever room there is, and only later launches can fail. */
export function imposeLimits(cloud: Cloud, limits: Limits = {}): void {
  const { regions } = cloud;
  const matching = <Item>(what: string, find: (region: Region) => Item[]): [Region, Item][] => {
    const found = regions.flatMap((region) => find(region).map((item): [Region, Item] => [region, item]));
    if (found.length === 0) {
      throw new DaytwoError(`The sandbox has no ${what}. Name one that it has, or change --from.`);
    }
    return found;
  };
  for (const region of regions) region.vcpuQuota = limits.vcpuQuota ?? GENEROUS_VCPU_QUOTA;
  for (const [place, free] of Object.entries(limits.freeAddresses ?? {})) {
    const isThere = ({ id, zone }: Subnet): boolean => place === id || place === zone;
    for (const [region, subnet] of matching(`subnet or zone ${place}`, ({ subnets }) =>
      [...subnets.values()].filter(isThere),
    )) {
      region.heldAddresses.set(subnet.id, unusedAddresses(subnet, region.instances) - free);
    }
  }
  for (const { type, zone } of limits.notOffered ?? []) {
    matching(`instance type ${type}`, (region) => (isOffered(region, type) ? [type] : []));
    for (const [region] of matching(`zone ${zone}`, ({ zones }) => zones.filter((each) => each === zone))) {
      region.notOffered.add(`${type}:${zone}`);
    }
  }
  for (const name of limits.strayInterfaces ?? []) {
    const found = matching(`node group ${name}`, ({ clusters, autoScalingGroups }) => [
      ...[...clusters.values()].flatMap(({ nodeGroups }) => nodeGroups.get(name) ?? []),
      ...[...autoScalingGroups.values()]
        .filter(({ kubelet, tags }) => kubelet && tags[`${kubelet.toolDomain}/nodegroup-name`] === name)
        .map((autoScalingGroup) => ({ arn: autoScalingGroup.name, tags: autoScalingGroup.tags, autoScalingGroup })),
    ]);
    for (const [region, { arn, tags, autoScalingGroup }] of found) {
      const [subnet] = autoScalingGroup.subnets;
      if (!subnet) continue;
      const [id, securityGroupId] = [region.id("eni", arn), region.id("sg", arn)];
      const named = { name: `${name}-SSH`, description: "Allow SSH access" };
      region.securityGroups.set(securityGroupId, { id: securityGroupId, vpcId: subnet.vpcId, ...named, tags });
      region.interfaces.set(id, { id, subnet, securityGroupId });
      gatherStacks(cloud, region);
    }
  }
}

export const vcpuLimit = (region: Region): number => region.vcpuQuota ?? GENEROUS_VCPU_QUOTA;

export const isOffered = (region: Region, type: string): boolean =>
  REAL_INSTANCE_TYPES.has(type) || region.seededInstanceTypes.has(type);

/** As in most regions, the large GPU types are missing from a zone: here, from those after the third. */
export function isOfferedIn(region: Region, type: string, zone: string): boolean {
  if (region.notOffered.has(`${type}:${zone}`)) return false;
  return !/^(p\d|g[5-9])/.test(type) || /[abc]$/.test(zone) || region.seededInstanceTypes.has(type);
}

/** The VPC CNI fills one interface for a node's pods, and keeps a second one warm. */
function unusedAddresses(subnet: Subnet, instances: readonly Instance[]): number {
  const size = 2 ** (32 - (Number(subnet.cidr.split("/")[1]) || 24));
  const inside = instances.filter((instance) => instance.subnet.id === subnet.id);
  return inside.reduce(
    (left, { type }) => left - 2 * instanceType(type).addressesPerInterface,
    size - RESERVED_ADDRESSES,
  );
}

export const freeAddresses = (region: Region, subnet: Subnet): number =>
  Math.max(0, unusedAddresses(subnet, region.instances) - (region.heldAddresses.get(subnet.id) ?? 0));

export function whyNotOffered(region: Region, type: string, { zone }: Subnet): LaunchFailure | undefined {
  if (isOfferedIn(region, type, zone)) return undefined;
  const message = `Could not launch instances. Unsupported - The instance type ${type} is not supported in ${zone}.`;
  return { code: "AsgInstanceLaunchFailures", message };
}

export type Launch = Pick<Instance, "type" | "subnet" | "spot">;

/** An instance needs one address to launch, whatever its pods need later. */
export function whyLaunchFails(region: Region, { type, subnet, spot }: Launch): LaunchFailure | undefined {
  // The seeds are still going in.
  if (region.vcpuQuota === undefined) return undefined;
  const unsupported = whyNotOffered(region, type, subnet);
  if (unsupported) return unsupported;
  const quota = VCPU_QUOTAS.find((each) => each.spot === spot && each.types.test(type));
  const counted = region.instances.filter((other) => other.spot === spot && quota?.types.test(other.type));
  const vCpus = counted.reduce((sum, other) => sum + instanceType(other.type).vCpus, instanceType(type).vCpus);
  if (quota && vCpus > region.vcpuQuota) {
    const error = spot ? "MaxSpotInstanceCountExceeded" : "VcpuLimitExceeded";
    const message = `Could not launch instances. ${error} - This would pass your limit of ${region.vcpuQuota} vCPUs for ${quota.name}.`;
    return { code: "AsgInstanceLaunchFailures", message };
  }
  if (freeAddresses(region, subnet) > 0) return undefined;
  const message = "A subnet of the node group has no free address for a new node.";
  return { code: "InsufficientFreeAddresses", message, resourceIds: [subnet.id] };
}
