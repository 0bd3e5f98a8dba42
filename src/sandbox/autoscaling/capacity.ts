import { hexId } from "../cloud/ids.ts";
import type { Region } from "../cloud/region.ts";
import { withoutKeys } from "../cloud/tags.ts";
import type { Instance, Subnet } from "../ec2/records.ts";
import { tagsFor } from "../ec2/template-data.ts";
import { findVersion } from "../ec2/template-store.ts";
import { type Launch, whyLaunchFails } from "../limits.ts";
import type { AutoScalingGroup, Sizes } from "./records.ts";

const AT_FIRST = { instances: [], ended: [], launches: 0, unpropagated: [], suspended: [], protected: [] };

export function addAutoScalingGroup(
  region: Region,
  settings: Omit<AutoScalingGroup, keyof typeof AT_FIRST> & Partial<AutoScalingGroup>,
): AutoScalingGroup {
  const group = { ...structuredClone(AT_FIRST), ...settings };
  region.autoScalingGroups.set(group.name, group);
  resize(region, group, group.sizes, group.createdAt);
  return group;
}

/** Instances come and go at once, whatever runs on them. Zones are kept in balance. */
export function resize(region: Region, group: AutoScalingGroup, sizes: Sizes, now: Date): void {
  group.sizes = sizes;
  region.clusterIndex.forget();
  if (group.follows) group.template = findVersion(group.template.template, group.follows) ?? group.template;
  for (let left = group.instances.length - sizes.desiredSize; left > 0; left--) {
    const unprotected = group.instances.filter(({ id }) => !group.protected.includes(id));
    if (!group.suspended.includes("Terminate")) removeOne(group, unprotected, now);
  }
  group.launchFailure = undefined;
  while (group.instances.length < sizes.desiredSize && !group.launchFailure && !group.suspended.includes("Launch")) {
    const choices = choicesOf(group);
    const choice = choices.find((each) => !whyLaunchFails(region, each));
    if (choice) group.instances.push(launch(region, group, choice, now));
    else if (choices[0]) group.launchFailure = whyLaunchFails(region, choices[0]);
    else throw new Error(`${group.name} has no subnet or no instance type to launch with`);
  }
}

/** Unless the desired size goes down with it, another instance takes its place. */
export function terminate(region: Region, group: AutoScalingGroup, id: string, decrement: boolean, now: Date): void {
  end(group, id, now);
  resize(region, group, { ...group.sizes, desiredSize: group.sizes.desiredSize - Number(decrement) }, now);
}

function crowding({ instances }: AutoScalingGroup): (subnet: Subnet) => number {
  const counts = new Map<string, number>();
  for (const { subnet } of instances) counts.set(subnet.zone, (counts.get(subnet.zone) ?? 0) + 1);
  return ({ zone }) => counts.get(zone) ?? 0;
}

/** The victim is in the fullest zone. There, an outdated launch template goes first, and then the oldest instance. */
export function removeOne(group: AutoScalingGroup, candidates: readonly Instance[], now: Date): void {
  const inZone = crowding(group);
  const isCurrent = ({ launchedFrom }: Instance): number => Number(launchedFrom === group.template);
  const [victim] = candidates.toSorted((a, b) => inZone(b.subnet) - inZone(a.subnet) || isCurrent(a) - isCurrent(b));
  if (victim) end(group, victim.id, now);
}

function end(group: AutoScalingGroup, id: string, at: Date): void {
  for (const { launchedAt } of group.instances.filter((each) => each.id === id))
    group.ended.push({ id, launchedAt, at });
  group.instances = group.instances.filter((instance) => instance.id !== id);
}

export const typesOf = ({ mix, template }: AutoScalingGroup): readonly string[] =>
  mix?.instanceTypes.length ? mix.instanceTypes : [template.data.InstanceType ?? []].flat();

/** In the order in which they are tried. The emptiest zone comes first, and there the subnets take turns. */
function choicesOf(group: AutoScalingGroup): Launch[] {
  const inZone = crowding(group);
  const turn = group.launches % group.subnets.length;
  const spot = needsSpot(group);
  return [...group.subnets.slice(turn), ...group.subnets.slice(0, turn)]
    .sort((a, b) => inZone(a) - inZone(b))
    .flatMap((subnet) => typesOf(group).map((type) => ({ type, subnet, spot })));
}

function launch(region: Region, group: AutoScalingGroup, { type, subnet, spot }: Launch, now: Date): Instance {
  const { template: launchedFrom } = group;
  const id = region.id("i", group.name, group.launches++);
  if (group.protectsNew) group.protected = [...group.protected, id];
  return {
    id,
    type,
    subnet,
    privateIp: addressIn(subnet, id),
    spot,
    launchedFrom,
    launchedAt: now,
    tags: {
      ...tagsFor("instance", launchedFrom.data.TagSpecifications),
      ...withoutKeys(group.tags, group.unpropagated),
      "aws:autoscaling:groupName": group.name,
      "aws:ec2launchtemplate:id": launchedFrom.template.id,
      "aws:ec2launchtemplate:version": String(launchedFrom.number),
    },
  };
}

/** How many of so many instances are to be On-Demand. */
export function onDemandShare({ mix }: AutoScalingGroup, count: number): number {
  if (!mix) return count;
  const { OnDemandBaseCapacity: base, OnDemandPercentageAboveBaseCapacity: percentage } = mix.distribution;
  return Math.min(count, base + Math.ceil((Math.max(0, count - base) * percentage) / 100));
}

/** Whether the group will have its share of On-Demand instances even if the next one is Spot. */
const needsSpot = (group: AutoScalingGroup): boolean =>
  group.instances.filter(({ spot }) => !spot).length >= onDemandShare(group, group.instances.length + 1);

function addressIn({ cidr }: Subnet, instanceId: string): string {
  const [a = 10, b = 0, c = 0, d = 0, prefix = 24] = cidr.match(/\d+/g)?.map(Number) ?? [];
  const host = 4 + (Number.parseInt(hexId(8, instanceId), 16) % Math.max(1, 2 ** (32 - prefix) - 5));
  const address = c * 256 + d + host;
  return [a, b, (address >> 8) & 255, address & 255].join(".");
}
