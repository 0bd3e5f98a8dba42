import { hexId } from "../cloud/ids.ts";
import type { Region } from "../cloud/region.ts";
import type { Instance, Subnet } from "../ec2/records.ts";
import { tagsFor } from "../ec2/template-data.ts";
import type { AutoScalingGroup, Sizes } from "./records.ts";

export function addAutoScalingGroup(
  region: Region,
  settings: Omit<AutoScalingGroup, "instances" | "launches">,
): AutoScalingGroup {
  const group = { ...settings, instances: [], launches: 0 };
  region.autoScalingGroups.set(group.name, group);
  resize(region, group, group.sizes, group.createdAt);
  return group;
}

/** Instances come and go at once. The oldest go first. */
export function resize(region: Region, group: AutoScalingGroup, sizes: Sizes, now: Date): void {
  group.sizes = sizes;
  group.instances = group.instances.slice(Math.max(0, group.instances.length - sizes.desiredSize));
  while (group.instances.length < sizes.desiredSize) group.instances.push(launch(region, group, now));
}

export function replaceInstances(region: Region, group: AutoScalingGroup, now: Date): void {
  group.instances = [];
  resize(region, group, group.sizes, now);
}

function launch(region: Region, group: AutoScalingGroup, now: Date): Instance {
  const { template: launchedFrom, mix } = group;
  const serial = group.launches++;
  const id = region.id("i", group.name, serial);
  const subnet = group.subnets[serial % group.subnets.length];
  const type = mix?.instanceTypes[0] ?? launchedFrom.data.InstanceType;
  if (!subnet || !type) throw new Error(`${group.name} has no subnet or no instance type to launch with`);
  return {
    id,
    type,
    subnet,
    privateIp: addressIn(subnet, id),
    spot: needsSpot(group),
    launchedFrom,
    launchedAt: now,
    tags: {
      ...tagsFor("instance", launchedFrom.data.TagSpecifications),
      ...group.tags,
      "aws:autoscaling:groupName": group.name,
      "aws:ec2launchtemplate:id": launchedFrom.template.id,
      "aws:ec2launchtemplate:version": String(launchedFrom.number),
    },
  };
}

/** Whether the group will have its share of On-Demand instances even if the next one is Spot. */
function needsSpot({ mix, instances }: AutoScalingGroup): boolean {
  if (!mix) return false;
  const { OnDemandBaseCapacity: base, OnDemandPercentageAboveBaseCapacity: percentage } = mix.distribution;
  const share = base + Math.ceil((Math.max(0, instances.length + 1 - base) * percentage) / 100);
  return instances.filter(({ spot }) => !spot).length >= share;
}

function addressIn({ cidr }: Subnet, instanceId: string): string {
  const [a = 10, b = 0, c = 0, d = 0, prefix = 24] = cidr.match(/\d+/g)?.map(Number) ?? [];
  const host = 4 + (Number.parseInt(hexId(8, instanceId), 16) % Math.max(1, 2 ** (32 - prefix) - 5));
  const address = c * 256 + d + host;
  return [a, b, (address >> 8) & 255, address & 255].join(".");
}
