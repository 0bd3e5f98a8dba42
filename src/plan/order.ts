import type { Step } from "../model/plan.ts";
import type { Draft } from "../operations/framework/operation.ts";

export interface Planned extends Draft {
  readonly operation: string;
}

const resourceOf = ({ operation, target, chain }: Planned): string => chain ?? `${operation.split(".")[0]}/${target}`;

/**
 * Gives each draft its id and the steps that it comes after, and lists them so that none is before one that it needs.
 * `planned` are in the order of their operations. What is under way comes before the rest, which EKS makes wait for it.
 */
export function order(planned: readonly Planned[], stages: readonly string[], parallel: number): Step[] {
  const drafts = planned.toSorted((a, b) => Number(!a.underWay) - Number(!b.underWay));
  const ids = new Map(drafts.map((draft) => [draft, idOf(draft, drafts)]));
  const after = new Map<Planned, Set<Planned>>();
  let previousEnd: Planned[] = [];

  for (const stage of stages) {
    const peers = drafts.filter((draft) => draft.stage === stage);
    const disruptive: Planned[] = [];
    const visit = (draft: Planned): void => {
      if (after.has(draft)) return;
      const needed = peers.filter((other) => other !== draft && comesBefore(other, draft, peers));
      needed.forEach(visit);
      // Disruptive steps queue up in as many lanes as may run at once.
      const ahead = draft.disruptive ? disruptive.at(-parallel) : undefined;
      // A replacement takes away and brings back room for pods, which the forecast of another group counts on.
      const apart = disruptive.filter(({ chain }) => draft.disruptive && parallel > 1 && !chain !== !draft.chain);
      if (draft.disruptive) disruptive.push(draft);
      after.set(draft, new Set([...previousEnd, ...needed, ...(ahead ? [ahead] : []), ...apart]));
    };
    peers.forEach(visit);
    previousEnd = peers.filter(({ endsStage }) => endsStage);
  }

  return [...after].map(([draft, earlier]) => ({
    id: ids.get(draft) ?? "",
    operation: draft.operation,
    target: draft.target,
    effect: draft.effect ?? "in-place",
    reversible: !draft.irreversible,
    disruptive: !!draft.disruptive,
    underWay: draft.underWay,
    nodes: draft.nodes,
    workloads: draft.workloads,
    needsWorker: draft.needsWorker,
    after: [...earlier].flatMap((other) => ids.get(other) ?? []),
    changes: [...draft.changes],
    notes: [...(draft.notes ?? [])],
    input: draft.input,
    sensitive: !!draft.sensitive,
  }));
}

function comesBefore(first: Planned, second: Planned, peers: readonly Planned[]): boolean {
  if (first.endsStage || second.endsStage) return !first.endsStage;
  if (resourceOf(first) === resourceOf(second)) return peers.indexOf(first) < peers.indexOf(second);
  return first.provides !== undefined && !!second.awaits?.includes(first.provides);
}

/** `nodegroup.roll:web`, and `nodegroup.roll:web:2` for the second such step. */
function idOf(draft: Planned, drafts: readonly Planned[]): string {
  const { operation, target } = draft;
  const turn = drafts.filter((other) => other.operation === operation && other.target === target).indexOf(draft) + 1;
  return `${operation}:${target}${turn > 1 ? `:${turn}` : ""}`;
}

/** Tells each disruptive step's forecast which other groups may be disturbed at the same time. */
export function withCompany(steps: readonly Step[]): Step[] {
  const earlier = new Map<string, Set<string>>();
  for (const { id, after } of steps) {
    earlier.set(id, new Set(after.flatMap((other) => [other, ...(earlier.get(other) ?? [])])));
  }
  const disruptive = steps.filter((step) => step.disruptive);
  return steps.map((step) => {
    const { id, nodes } = step;
    const alongside = disruptive
      .filter((other) => other !== step && !earlier.get(id)?.has(other.id) && !earlier.get(other.id)?.has(id))
      .map(({ target }) => target);
    return step.disruptive && nodes && "group" in nodes && alongside.length > 0
      ? { ...step, nodes: { ...nodes, alongside } }
      : step;
  });
}
