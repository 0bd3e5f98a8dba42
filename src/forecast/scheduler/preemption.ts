import type { Guard } from "../census/budgets.ts";
import type { Cluster } from "../play/cluster.ts";
import { disruptionsAllowed, guardsOn } from "../play/eviction.ts";
import type { Host, Tenant } from "../play/parts.ts";
import { filterFor, type Misfit } from "./filters.ts";
import type { Neighbours } from "./neighbours.ts";

export interface Preemption {
  readonly host: Host;
  /** The most important first. */
  readonly victims: readonly Tenant[];
  readonly violations: number;
}

/** What taking pods off a node cannot mend. */
const HOPELESS: ReadonlySet<Misfit | undefined> = new Set(["closed", "selector", "taint", "volume", "affinity"]);
/** The scheduler adds this to each priority, so that fewer victims always make the smaller sum. */
const PRIORITY_OFFSET = 2 ** 31;

const byImportance = (a: Tenant, b: Tenant): number =>
  b.kind.priority - a.kind.priority || a.startedAt - b.startedAt || 0;

/** Those whose going, in this order, would overdraw a budget. Unlike eviction, this overlooks an empty selector. */
function overdrawing(cluster: Cluster, tenants: readonly Tenant[]): Tenant[] {
  const left = new Map<Guard, number>();
  return tenants.filter((tenant) => {
    const guards = guardsOn(cluster, tenant).filter(({ budget }) => budget.selector?.length);
    for (const guard of guards) left.set(guard, (left.get(guard) ?? disruptionsAllowed(cluster, guard)) - 1);
    return guards.some((guard) => (left.get(guard) ?? 0) < 0);
  });
}

/** Takes off every pod of lower priority, then puts back as many as can stay. */
function preemptionOn(cluster: Cluster, tenant: Tenant, neighbours: Neighbours, host: Host): Preemption | undefined {
  const lower = host.pods.filter(({ kind, origin }) => kind.priority < tenant.kind.priority && !origin?.pod.mirror);
  if (lower.length === 0) return undefined;
  const guarded = overdrawing(cluster, lower.sort(byImportance));
  const fits = (): boolean => !filterFor(cluster, tenant, neighbours)(host);
  return cluster.trying(() => {
    for (const other of lower) cluster.unbind(other);
    const possible = fits();
    const victims = [...new Set([...guarded, ...lower])].filter((other) => {
      cluster.bind(other, host);
      if (!possible || fits()) return false;
      cluster.unbind(other);
      return true;
    });
    for (const victim of victims) cluster.bind(victim, host);
    if (victims.length === 0) return undefined;
    const violations = victims.filter((victim) => guarded.includes(victim)).length;
    return { host, victims: victims.sort(byImportance), violations };
  });
}

/** Lower is better, and an earlier figure outweighs all later ones. */
const costOf = ({ victims, violations }: Preemption): number[] => [
  violations,
  victims[0]?.kind.priority ?? 0,
  victims.reduce((sum, { kind }) => sum + kind.priority + PRIORITY_OFFSET, 0),
  victims.length,
  -(victims[0]?.startedAt ?? 0),
];

/** The cheapest ways to make room for a pod, among the first `limit` that are found. */
export function preemptionsFor(
  cluster: Cluster,
  tenant: Tenant,
  neighbours: Neighbours,
  hosts: readonly Host[],
  limit: number,
): Preemption[] {
  const { priority, preempts } = tenant.kind;
  if (!preempts || priority <= cluster.lowestPriority) return [];
  const filter = filterFor(cluster, tenant, neighbours);
  const found: Preemption[] = [];
  for (const host of hosts) {
    if (host.lowestPriority >= priority || HOPELESS.has(filter(host))) continue;
    const preemption = preemptionOn(cluster, tenant, neighbours, host);
    if (preemption && found.push(preemption) === limit) break;
  }
  const compare = (a: Preemption, b: Preemption): number => {
    const other = costOf(b);
    return costOf(a).reduce((order, cost, index) => order || cost - (other[index] ?? 0) || 0, 0);
  };
  const [best] = found.sort(compare);
  return found.filter((each) => best && compare(each, best) === 0);
}
