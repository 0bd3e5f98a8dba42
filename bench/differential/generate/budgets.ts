import { among, budget } from "../manifests.ts";

/** Budgets over single workloads, and now and then one over several, which may overlap them. */
export function budgetsFor(dice, drafts) {
  const candidates = drafts.filter(({ kind }) => kind !== "DaemonSet");
  const wide = dice.often("budgets", 0.6) ? [overSeveral(dice, candidates)] : [];
  const mayOverlap = dice.chance(0.3);
  const narrow = candidates
    .filter((draft) => mayOverlap || !wide.some(({ covered }) => covered.includes(draft)))
    .filter(({ replicas }) => dice.often("budgets", 0.6) || dice.chance(replicas > 1 ? 0.35 : 0.1))
    .map((draft) => ({ ...draft, selector: { matchLabels: { app: draft.name } }, covered: [draft] }));

  return [...wide, ...narrow].map(({ name, namespace, selector, covered }) =>
    budget(name, {
      namespace,
      selector,
      ...limit(
        dice,
        covered.reduce((sum, { replicas }) => sum + replicas, 0),
      ),
      unhealthyPodEvictionPolicy: dice.pick([undefined, undefined, "IfHealthyBudget", "AlwaysAllow"]),
    }),
  );
}

function overSeveral(dice, drafts) {
  const { namespace, team, name } = dice.pick(drafts);
  const neighbours = drafts.filter((draft) => draft.namespace === namespace);
  const names = [name, dice.pick(neighbours).name];
  const [selector, covers] = dice.pick([
    [{ matchLabels: { team } }, (draft) => draft.team === team],
    [{ matchExpressions: [among("app", ...names)] }, (draft) => names.includes(draft.name)],
    [{}, () => true],
    [undefined, () => false],
  ]);
  return { name: "wide", namespace, selector, covered: neighbours.filter(covers) };
}

/** Mostly one that allows a single disruption, and sometimes one that allows none. */
function limit(dice, pods) {
  const allButOne = Math.max(0, pods - 1);
  const justEnough = Math.floor((100 * allButOne) / Math.max(1, pods));
  if (dice.often("budgets", 0.12)) {
    return dice.pick([
      {},
      { minAvailable: pods },
      { minAvailable: "100%" },
      { minAvailable: `${justEnough + 1}%` },
      { maxUnavailable: 0 },
      { maxUnavailable: "0%" },
    ]);
  }
  return dice.pick([
    { minAvailable: allButOne },
    { minAvailable: dice.between(0, allButOne) },
    { minAvailable: `${justEnough}%` },
    { minAvailable: dice.pick(["0%", "25%", "50%"]) },
    { maxUnavailable: 1 },
    { maxUnavailable: dice.between(1, 2) },
    { maxUnavailable: dice.pick(["1%", "25%", "34%", "50%", "100%"]) },
  ]);
}
