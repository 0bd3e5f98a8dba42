import { groupBy } from "../../model/maps.ts";
import { surgeOf } from "../../model/node-change.ts";
import { notes } from "../findings/notes.ts";
import { zoneOf } from "../labels.ts";
import type { Host } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { cordon, type DrainRules, drain } from "./drain.ts";
import { type Groups, type Slot, slotOf } from "./groups.ts";
import { spare } from "./shrink.ts";

const JOINING = /(not-ready|uninitialized)$/;

export interface Pace {
  readonly updateStrategy: "DEFAULT" | "MINIMAL";
  readonly maxUnavailable: number;
  /** How many nodes come first, where that is not EKS's own rule. */
  readonly surge?: number;
}

/**
 * The new nodes in the order in which they come. EKS begins with one in each zone that has an old one. Auto Scaling
 * ends with the zones even, so with fewer nodes than zones, such a first node may not be among those that stay.
 */
function lineUp(groups: Groups, group: string, old: readonly Slot[]): { slots: Slot[]; passing: Set<Slot> } {
  const staying = groups.zonesOf(group) ? groups.slots(group, old.length, []) : [...old];
  const passing = new Set<Slot>();
  const first = [...groupBy(old, ({ zone }) => zone).values()].flatMap(([slot]) => {
    const stays = staying.find(({ zone }) => zone === slot?.zone);
    if (slot && !stays) passing.add(slot);
    return stays ?? slot ?? [];
  });
  return { slots: [...new Set([...first, ...staying])], passing };
}

/** EKS's update of a managed group: new nodes first unless the strategy is minimal, and the old in a random order. */
export function roll(play: Play, groups: Groups, group: string, pace: Pace, rules: DrainRules): void {
  const { cluster, ledger } = play;
  const old = play.order.ofHosts(groups.hostsOf(group));
  const oldSlots = old.map(slotOf);
  const surges = pace.updateStrategy === "DEFAULT";
  const { slots, passing } = lineUp(groups, group, oldSlots);
  const coming = surges ? slots : groups.zonesOf(group) ? slots.filter((slot) => !passing.has(slot)) : oldSlots;
  const extra: Host[] = [];
  const sizes = new Map([...groupBy(oldSlots, ({ zone }) => zone)].map(([zone, { length }]) => [zone, length]));
  const unserved = new Set(surges ? sizes.keys() : []);
  // Nodes that are like the old come in their order. Otherwise Auto Scaling fills the emptiest zone.
  const balances = !!groups.zonesOf(group);
  const nextOf = (all: readonly Slot[]): number => {
    const counts = balances && unserved.size === 0 ? all.map(({ zone }) => sizes.get(zone) ?? 0) : [0];
    return counts.indexOf(Math.min(...counts));
  };
  const launch = (count: number): void => {
    for (let left = count; left > 0; left--) {
      const [slot] = coming.splice(nextOf(coming), 1);
      if (!slot) break;
      const host = groups.launch(group, slot);
      sizes.set(slot.zone, (sizes.get(slot.zone) ?? 0) + 1);
      unserved.delete(slot.zone);
      if (host && passing.has(slot)) extra.push(host);
    }
    play.settle();
  };

  if (surges) {
    launch(pace.surge ?? surgeOf(new Set(slots.map(({ zone }) => zone)).size, pace.maxUnavailable));
    cordon(play, old);
  }
  while (old.length > 0) {
    const batch = old.splice(0, pace.maxUnavailable);
    if (!surges) {
      cordon(play, batch);
      play.settle();
    }
    drain(play, batch, rules);
    for (const { origin } of surges ? [] : play.unplaced()) ledger.report(origin, notes.waitsForNode);
    for (const host of batch) {
      cluster.remove(host);
      sizes.set(zoneOf(host.node), (sizes.get(zoneOf(host.node)) ?? 1) - 1);
    }
    launch(batch.length);
  }

  removeSurge(play, extra, rules);
}

/** What is left of a roll that has brought the instances `fresh`. Their surge is not launched a second time. */
export function finishRoll(
  play: Play,
  groups: Groups,
  group: string,
  fresh: readonly string[],
  { maxUnavailable }: Pace,
  rules: DrainRules,
): void {
  const hosts = groups.hostsOf(group);
  // A node that is still joining stands aside for one that is as it will be.
  const isUp = ({ ready, taints }: Host["node"]): boolean => ready && !taints.some(({ key }) => JOINING.test(key));
  const staying = hosts.filter(({ node }) => fresh.includes(node.instanceId ?? "") && isUp(node));
  const old = play.order.ofHosts(hosts.filter((host) => !staying.includes(host)));
  const lacking = (groups.definitions.get(group)?.size ?? hosts.length) - staying.length;
  for (const slot of groups.slots(group, Math.max(0, lacking), staying.map(slotOf))) groups.launch(group, slot);
  cordon(play, old);
  play.settle();
  while (old.length > 0) {
    const batch = old.splice(0, maxUnavailable);
    drain(play, batch, rules);
    for (const host of batch) play.cluster.remove(host);
    play.settle();
  }
  removeSurge(play, spare(play, staying, Math.max(0, -lacking), new Set()), rules);
}

/** Auto Scaling takes the surge away whatever the budgets say. */
function removeSurge(play: Play, extra: readonly Host[], rules: DrainRules): void {
  for (const host of extra) {
    cordon(play, [host]);
    drain(play, [host], { ...rules, forced: true });
    play.cluster.remove(host);
  }
  play.settle();
}
