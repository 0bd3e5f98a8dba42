import type { Taint, TextMap } from "../../model/desired.ts";
import { remembered } from "../../model/maps.ts";
import type { NodeChange } from "../../model/node-change.ts";
import type { NodeRules } from "../../model/pod.ts";
import { isSameSlot, showTaint, tolerates } from "../../model/selectors.ts";
import { isDaemon, isStatic } from "../census/kinds.ts";
import { losses } from "../findings/losses.ts";
import { notes } from "../findings/notes.ts";
import type { Host, Tenant } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { barringTaint, selects } from "../scheduler/node-rules.ts";
import { isEvictable } from "./drain.ts";
import type { Groups } from "./groups.ts";

type Change = Extract<NodeChange, { kind: "configure" }>;
type Settings = { readonly labels: TextMap; readonly taints: readonly Taint[] };

export function changed({ labels, taints }: Settings, change: Change): { labels: TextMap; taints: Taint[] } {
  const kept = Object.entries(labels).filter(([key]) => !change.removeLabels.includes(key));
  const touched = [...change.addTaints, ...change.removeTaints];
  return {
    labels: { ...Object.fromEntries(kept), ...change.setLabels },
    taints: [...taints.filter((taint) => !touched.some((other) => isSameSlot(taint, other))), ...change.addTaints],
  };
}

/** The first toleration that matches decides, and one with a time limit only puts the eviction off. */
function outlasts({ tolerations }: NodeRules, taint: Taint): boolean {
  const toleration = tolerations.find((each) => tolerates(each, taint));
  return !!toleration && toleration.seconds === undefined;
}

/** New labels and taints reach running nodes. A NoExecute taint evicts at once, whatever the budgets say. */
export function configure(play: Play, groups: Groups, change: Change): void {
  const { cluster, ledger } = play;
  const definition = groups.definitions.get(change.group);
  if (definition) {
    const updateConfig = change.updateConfig ?? definition.updateConfig;
    groups.definitions.set(change.group, { ...definition, ...changed(definition, change), updateConfig });
  }
  const hosts = groups.hostsOf(change.group);
  const welcome = ({ kind }: Tenant, { node }: Host): boolean =>
    selects(kind.spec.nodeRules, node) && !barringTaint(kind.spec.nodeRules, { ...node, cordoned: false });
  const settled = hosts.flatMap((host) => host.pods.filter((tenant) => isEvictable(tenant) && welcome(tenant, host)));
  const daemonsOn = ({ node }: Host): unknown[] =>
    cluster.census.daemons.filter(({ rules }) => selects(rules, node)).map(({ kind }) => kind.workload);

  const evicting = change.addTaints.filter(({ effect }) => effect === "NoExecute");
  const dropped = new Set<Tenant>();
  for (const host of hosts) {
    const before = daemonsOn(host);
    cluster.update(host, changed(host.node, change));
    const after = daemonsOn(host);
    for (const tenant of host.pods) {
      if (before.includes(tenant.kind.workload) && !after.includes(tenant.kind.workload)) dropped.add(tenant);
    }
  }
  for (const tenant of play.order.ofTenants(hosts.flatMap(({ pods }) => pods))) {
    const taint = evicting.find((each) => !outlasts(tenant.kind.spec.nodeRules, each));
    if (tenant.terminating || isStatic(tenant.kind)) continue;
    if (isDaemon(tenant.kind) && (taint || dropped.has(tenant))) {
      ledger.report(tenant.origin, losses.daemonRemoved(taint), "lost");
      cluster.unbind(tenant);
    } else if (taint) play.oust(tenant, `evicted by the taint ${showTaint(taint)}`);
  }
  play.settle();

  const homeless = new Map<NodeRules, boolean>();
  for (const tenant of settled.filter((each) => each.host && !welcome(each, each.host))) {
    const fitsNowhere = (): boolean => !cluster.hosts.some((host) => !host.closed && welcome(tenant, host));
    if (remembered(homeless, tenant.kind.spec.nodeRules, fitsNowhere))
      ledger.report(tenant.origin, notes.cannotRestart);
  }
}
