import { groupBy } from "../../model/maps.ts";
import { notes } from "../findings/notes.ts";
import { zoneOf } from "../labels.ts";
import { disruptionsAllowed, guardsOn, mayEvict } from "../play/eviction.ts";
import type { Host } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { cordon, type DrainRules, drain, isEvictable } from "./drain.ts";

/** How long EKS waits for the pods of a group that is being deleted. */
const EKS_PATIENCE_SECONDS = 300;

/** daytwo's own way: cordon all, drain one after another, and remove the nodes only once all are empty. */
export function retire(play: Play, hosts: readonly Host[], rules: DrainRules): void {
  cordon(play, hosts);
  play.settle();
  for (const host of play.order.ofHosts(hosts)) {
    drain(play, [host], rules);
    play.countReady();
  }
  const waiting = play.unplaced();
  for (const host of hosts) play.cluster.remove(host);
  play.settle();
  for (const { origin, host } of waiting) if (host) play.ledger.report(origin, notes.waitsForRemoval);
}

/**
 * The nodes to give up. Those that someone has cordoned, or that are dead, go first. The rest come from the fullest
 * zones, since Auto Scaling evens out uneven ones without draining; and there, the least trouble goes first.
 */
export function spare(
  { cluster }: Play,
  hosts: readonly Host[],
  count: number,
  avoid: ReadonlySet<string>,
  keep: readonly string[] = [],
): Host[] {
  const troubleOf = (host: Host): number[] => {
    const pods = host.pods.filter(isEvictable);
    const stuck = pods.filter((tenant) => !tenant.kind.reference || !mayEvict(cluster, tenant));
    const rooted = pods.filter(({ storage }) => storage.reaches.length > 0);
    return [
      stuck.length,
      avoid.has(host.node.name) ? 1 : 0,
      Number(keep.includes(host.node.instanceId ?? "")),
      rooted.length,
      pods.length,
    ];
  };
  const ranked = hosts
    .map((host) => ({ host, trouble: troubleOf(host) }))
    .sort((a, b) => a.trouble.reduce((order, figure, index) => order || figure - (b.trouble[index] ?? 0), 0))
    .map(({ host }) => host);

  const chosen = ranked.filter(({ node }) => node.cordoned || !node.ready).slice(0, count);
  const left = ranked.filter((host) => !chosen.includes(host));
  while (chosen.length < count) {
    const zones = groupBy(left, ({ node }) => zoneOf(node));
    const most = Math.max(...[...zones.values()].map(({ length }) => length));
    chosen.push(
      ...left.splice(
        left.findIndex(({ node }) => zones.get(zoneOf(node))?.length === most),
        1,
      ),
    );
  }
  return chosen;
}

/** Notes the pods that EKS or Auto Scaling would kill if it were left to delete these nodes by itself. */
export function noteKills({ cluster, ledger }: Play, hosts: readonly Host[], selfManaged: boolean): void {
  const tenants = hosts.flatMap(({ pods }) => pods.filter(isEvictable));
  for (const [guard, queue] of groupBy(tenants, (tenant) => guardsOn(cluster, tenant)[0])) {
    const atOnce = guard ? Math.max(1, disruptionsAllowed(cluster, guard)) : Infinity;
    queue.forEach((tenant, place) => {
      const seconds = (Math.floor(place / atOnce) + 1) * tenant.kind.spec.graceSeconds;
      if (seconds > EKS_PATIENCE_SECONDS || !mayEvict(cluster, tenant) || (selfManaged && place >= atOnce)) {
        ledger.report(tenant.origin, selfManaged ? notes.scalingWouldKill : notes.eksWouldKill);
      }
    });
  }
}
