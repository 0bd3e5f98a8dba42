import { remembered } from "../../model/maps.ts";
import type { Budget } from "../../model/workloads.ts";
import type { Kind, Kinds } from "./kinds.ts";

/** A budget, with what the disruption controller would work out for it. */
export interface Guard {
  readonly budget: Budget;
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  readonly kinds: readonly Kind[];
  readonly expected: number;
  readonly desired: number;
  /** An owner that has no scale. The controller then gives up, and the budget allows nothing. */
  readonly unscalable?: string;
}

const WITHOUT_SCALE = new Set(["Job", "DaemonSet", "Node"]);

const share = (amount: number | string, total: number): number =>
  typeof amount === "number" ? amount : Math.ceil((Number.parseInt(amount, 10) * total) / 100);

/** The replicas of all the owners, each counted once. Pods with no owner add nothing. */
function scaleOf(budget: Budget, present: readonly Kind[], kinds: Kinds): Pick<Guard, "expected" | "unscalable"> {
  const scales = new Map<string, number>();
  let unsure: string | undefined;
  for (const { reference, owner } of present) {
    if (!reference) continue;
    const named = `${reference.kind} ${reference.name}`;
    if (WITHOUT_SCALE.has(reference.kind)) return { expected: 0, unscalable: named };
    const deployed = owner?.kind === "ReplicaSet" && owner.owner?.kind === "Deployment";
    const scaled = (deployed && kinds.ownerOf(owner.owner)) || owner;
    if (scaled?.replicas === undefined || !(scaled.selector || scaled.template)) unsure = named;
    scales.set(scaled?.uid ?? reference.uid, scaled?.replicas ?? 0);
  }
  // Only the controller knows whether a custom owner has a scale, and what it is.
  if (unsure && budget.status?.syncFailed) return { expected: 0, unscalable: unsure };
  if (unsure && budget.status) return { expected: budget.status.expectedPods };
  return { expected: [...scales.values()].reduce((sum, scale) => sum + scale, 0) };
}

function guardOf(budget: Budget, kinds: Kinds, hasPods: (kind: Kind) => boolean): Guard {
  const { namespace, selector, minAvailable, maxUnavailable } = budget;
  const common = { budget, name: `${namespace}/${budget.name}`, kinds: kinds.select(namespace, selector) };
  const amount = maxUnavailable ?? minAvailable;
  if (amount === undefined) return { ...common, expected: 0, desired: 0 };
  if (maxUnavailable === undefined && typeof amount === "number") {
    // The controller expects as many as there are, and only whether that is none matters.
    return { ...common, expected: Infinity, desired: amount };
  }
  const scale = scaleOf(budget, common.kinds.filter(hasPods), kinds);
  const part = share(amount, scale.expected);
  return { ...common, ...scale, desired: maxUnavailable === undefined ? part : Math.max(0, scale.expected - part) };
}

/** The budgets that select each kind. */
export function guardsOf(
  budgets: readonly Budget[],
  kinds: Kinds,
  hasPods: (kind: Kind) => boolean,
): Map<Kind, Guard[]> {
  const guards = new Map<Kind, Guard[]>();
  for (const budget of budgets) {
    const guard = guardOf(budget, kinds, hasPods);
    for (const kind of guard.kinds) remembered(guards, kind, () => []).push(guard);
  }
  return guards;
}
