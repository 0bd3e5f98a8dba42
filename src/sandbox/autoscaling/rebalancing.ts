import type { Region } from "../cloud/region.ts";
import type { Instance } from "../ec2/records.ts";
import type { Call } from "../wire/service.ts";
import { onDemandShare, terminate } from "./capacity.ts";
import type { AutoScalingGroup } from "./records.ts";

// What Auto Scaling replaces of its own accord, whatever runs there. It passes over protected instances.

function ofWrongPurchase(group: AutoScalingGroup): Instance[] {
  const { instances } = group;
  const excess = instances.filter(({ spot }) => !spot).length - onDemandShare(group, instances.length);
  if (excess === 0) group.changingMix = false;
  return group.changingMix ? instances.filter(({ spot }) => spot === excess < 0) : [];
}

function inOverfullZone({ instances, subnets, suspended }: AutoScalingGroup): Instance[] {
  const countIn = (zone: string): number => instances.filter(({ subnet }) => subnet.zone === zone).length;
  const fewest = Math.min(...subnets.map(({ zone }) => countIn(zone)));
  return suspended.includes("AZRebalance") ? [] : instances.filter(({ subnet }) => countIn(subnet.zone) > fewest + 1);
}

function replaceOne(region: Region, group: AutoScalingGroup, now: Date): boolean {
  const halted = group.launchFailure || group.suspended.some((name) => name === "Launch" || name === "Terminate");
  if (halted || region.autoScalingGroups.get(group.name) !== group) return false;
  const victim = [...ofWrongPurchase(group), ...inOverfullZone(group)].find(({ id }) => !group.protected.includes(id));
  if (victim) terminate(region, group, victim.id, false, now);
  return !!victim;
}

/** Call it after a change that may leave a self-managed group's zones or purchase options out of balance. */
export function rebalanceSoon({ cloud, region }: Call, group: AutoScalingGroup): void {
  if ("eks:nodegroup-name" in group.tags) return;
  // A zone that takes no instance would keep it going for ever.
  const goOn = (left: number): void =>
    cloud.timeline.after(cloud.lagMs, (at) => {
      if (left > 0 && replaceOne(region, group, at)) goOn(left - 1);
    });
  goOn(group.instances.length);
}
