import { instanceType } from "./catalog/instance-types.ts";
import type { Region } from "./cloud/region.ts";
import type { Instance, Subnet } from "./ec2/records.ts";

// What EC2 can run out of: vCPU quota, addresses, and zones that offer a type.

const GENEROUS_VCPU_QUOTA = 1_000_000;
const RESERVED_ADDRESSES = 5;

export const vcpuLimit = (region: Region): number => region.vcpuQuota ?? GENEROUS_VCPU_QUOTA;

/** As in most regions, the large GPU types are missing from a zone: here, from those after the third. */
export function isOfferedIn(region: Region, type: string, zone: string): boolean {
  if (region.notOffered.has(`${type}:${zone}`)) return false;
  return !/^(p\d|g[5-9])/.test(type) || /[abc]$/.test(zone) || region.seededInstanceTypes.has(type);
}

/** The VPC CNI fills one interface for the node's pods, and keeps a second one warm. */
const addressesOf = ({ type }: Instance): number => 2 * instanceType(type).addressesPerInterface;

function addressesLeft(region: Region, subnet: Subnet): number {
  const size = 2 ** (32 - (Number(subnet.cidr.split("/")[1]) || 24));
  const inside = region.instances.filter((instance) => instance.subnet.id === subnet.id);
  const taken = inside.reduce((sum, instance) => sum + addressesOf(instance), 0);
  return size - RESERVED_ADDRESSES - taken - (region.heldAddresses.get(subnet.id) ?? 0);
}

export const freeAddresses = (region: Region, subnet: Subnet): number => Math.max(0, addressesLeft(region, subnet));
