import { groupBy } from "../../model/maps.ts";
import { surgeOf } from "../../model/node-change.ts";
import { notes } from "../findings/notes.ts";
import type { Host } from "../play/cluster.ts";
import type { Play } from "../play/play.ts";
import { cordon, type DrainRules, drain } from "./drain.ts";
import { type Groups, type Slot, slotOf } from "./groups.ts";

export interface Pace {
  readonly updateStrategy: "DEFAULT" | "MINIMAL";
  readonly maxUnavailable: number;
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
  const launch = (count: number): void => {
    for (const slot of coming.splice(0, count)) {
      const host = groups.launch(group, slot);
      if (host && passing.has(slot)) extra.push(host);
    }
    play.settle();
  };

  if (surges) {
    launch(surgeOf(new Set(slots.map(({ zone }) => zone)).size, pace.maxUnavailable));
    cordon(play, old);
  }
  while (old.length > 0) {
    const batch = old.splice(0, pace.maxUnavailable);
    if (!surges) cordon(play, batch);
    drain(play, batch, rules);
    for (const { origin } of surges ? [] : play.scheduler.waiting.keys()) {
      if (origin && ledger.displaced.has(origin)) ledger.report(origin, notes.waitsForNode);
    }
    for (const host of batch) cluster.remove(host);
    launch(batch.length);
  }

  // Auto Scaling takes the surge away whatever the budgets say.
  for (const host of extra) {
    cordon(play, [host]);
    drain(play, [host], { ...rules, forced: true });
    cluster.remove(host);
  }
  play.settle();
}
