import { remembered } from "../../model/maps.ts";
import { CORDON } from "../../model/selectors.ts";
import { holdersOf } from "../census/census.ts";
import { isDaemon, isStatic } from "../census/kinds.ts";
import { blockedBy } from "../findings/budgets.ts";
import { stalls } from "../findings/stalls.ts";
import { isSurplus } from "../play/controllers.ts";
import { guardsOn, mayEvict } from "../play/eviction.ts";
import type { Incident } from "../play/ledger.ts";
import type { Host, Tenant } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { barringTaint, isTolerated, selects } from "../scheduler/node-rules.ts";

export interface DrainRules {
  /** What follows from a refusal, in words. */
  readonly otherwise: string;
  /** Whether a pod that is refused is deleted instead. */
  readonly forced: boolean;
  /** Whether someone has added nodes for the pods that are waiting. */
  readonly grow: () => boolean;
}

/** DaemonSet and static pods go down with their node. */
export const isEvictable = ({ kind, terminating }: Tenant): boolean =>
  !terminating && !isDaemon(kind) && !isStatic(kind);

export function cordon({ cluster }: Play, hosts: readonly Host[], cordoned = true): void {
  for (const host of hosts) cluster.update(host, { cordoned });
}

/** Whether a pod could be sent to a node although that is cordoned. */
const ignoresCordon = ({ kind: { spec } }: Tenant, { node }: Host): boolean =>
  isTolerated(spec.nodeRules, CORDON) && selects(spec.nodeRules, node) && !barringTaint(spec.nodeRules, node);

function reportStalls({ ledger }: Play, host: Host): void {
  for (const tenant of host.pods) {
    const { origin, kind } = tenant;
    if (!origin || isDaemon(kind) || origin.pod.mirror) continue;
    if (!host.node.ready) ledger.report(origin, stalls.nodeNotReady(host.node));
    else if (tenant.terminating && holdersOf(origin.pod).length > 0) {
      ledger.report(origin, stalls.stuck(holdersOf(origin.pod)));
    } else if (tenant.terminating || !kind.reference || isSurplus(origin)) continue;
    else if (kind.owner?.template?.nodeName === host.node.name) ledger.report(origin, stalls.pinned(host.node));
    else if (ignoresCordon(tenant, host)) ledger.report(origin, stalls.toleratesCordon(tenant));
  }
}

/** Empties some cordoned nodes together: evicts whatever may go, lets things settle, and tries the rest again. */
export function drain(play: Play, hosts: readonly Host[], rules: DrainRules): void {
  const { cluster, ledger, order } = play;
  for (const host of hosts) {
    reportStalls(play, host);
    host.closed = true;
    if (!host.isNew) ledger.drained.push(host.node.name);
    for (const tenant of host.pods.filter(({ terminating }) => terminating)) cluster.unbind(tenant);
  }

  for (;;) {
    const left = order.ofTenants(hosts.flatMap(({ pods }) => pods.filter(isEvictable)));
    if (left.length === 0) break;
    const evicted = left.filter((tenant) => {
      if (!mayEvict(cluster, tenant)) return false;
      play.evict(tenant, "evicted");
      if (order.oneByOne) play.replace();
      return true;
    });
    if (evicted.length === 0 && !rules.grow()) overcome(play, left, rules);
    play.settle();
  }

  for (const tenant of play.scheduler.waiting) {
    if (!hosts.some((host) => ignoresCordon(tenant, host))) continue;
    const filter = play.scheduler.filterFor(tenant);
    const lands = hosts.some((host) => !filter({ ...host, closed: false }));
    if (lands && tenant.kind.reference) ledger.report(tenant.origin, stalls.toleratesCordon(tenant));
  }
}

/** Nothing more will move by itself. */
function overcome(play: Play, refused: readonly Tenant[], { otherwise, forced }: DrainRules): void {
  const { ledger } = play;
  const known = new Map<string, Incident>();
  for (const tenant of refused) {
    const alike = `${tenant.kind.workload.name} ${tenant.ready} ${guardsOn(play.cluster, tenant).map(({ name }) => name)}`;
    const incident = remembered(known, alike, () =>
      blockedBy(play, tenant, forced ? "it would be deleted against its budget" : otherwise),
    );
    ledger.report(tenant.origin, forced ? incident : { ...incident, stalls: "surely" }, forced ? undefined : "blocks");
  }
  if (!forced && !ledger.blocked) {
    play.review();
    ledger.blocked = true;
  }
  for (const tenant of refused) play.evict(tenant, "deleted against its budget");
}
