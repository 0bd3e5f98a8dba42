import { isClusterAutoscaler } from "../../model/autoscalers.ts";
import { notes } from "../findings/notes.ts";
import type { Play } from "../play/play.ts";
import type { Groups } from "./groups.ts";

/** Cluster Autoscaler adds no node for a pod of lower priority, unless it is told to. */
const EXPENDABLE_BELOW = -10;

/**
 * What Cluster Autoscaler does for waiting pods, while it runs itself: a node in a group that is below its maximum.
 * It cannot choose the zone. Gives a function that adds nodes, leaving some groups alone, and says whether it did.
 */
export function autoscalerOf(play: Play, groups: Groups): (except: ReadonlySet<string>) => boolean {
  const { cluster, scheduler, ledger } = play;
  const own = cluster.census.kinds.all.filter(({ spec }) => isClusterAutoscaler(spec));

  const growOnce = (name: string): boolean => {
    const wanting = [...scheduler.waiting].filter(({ kind }) => kind.priority >= EXPENDABLE_BELOW);
    const [slot] = wanting.length > 0 ? groups.slots(name, 1) : [];
    const host = slot && groups.launch(name, slot);
    if (!host) return false;
    const helped = wanting.find((tenant) => !scheduler.filterFor(tenant)(host));
    if (!helped) cluster.remove(host);
    else if (helped.origin && ledger.displaced.has(helped.origin)) ledger.report(helped.origin, notes.needsAutoscaler);
    if (helped) play.settle();
    return !!helped;
  };

  return (except) => {
    let grown = false;
    for (const { name, discoverable, maxSize } of cluster.healthy(own) > 0 ? groups.definitions.values() : []) {
      if (!discoverable || except.has(name) || !groups.zonesOf(name)) continue;
      while (groups.hostsOf(name).length < maxSize && growOnce(name)) grown = true;
    }
    return grown;
  };
}
