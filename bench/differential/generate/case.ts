import { randomFrom } from "../random.ts";
import { budgetsFor } from "./budgets.ts";
import { layOut, nodeObjects } from "./nodes.ts";
import { MAINTENANCE } from "./placement.ts";
import { draftWorkloads, workloadObjects } from "./workloads.ts";

const THEMES = [
  "budgets",
  "states",
  "resources",
  "ports",
  "node-rules",
  "pod-affinity",
  "taints",
  "spread",
  "volumes",
  "priorities",
];

/**
 * A small cluster, and a change to its group `old`. Any constraint can turn up in any case, but each case dwells on a
 * few: with all of them at full strength, nearly every case would fail for some plain reason.
 */
export function generateCase(seed) {
  const random = randomFrom(seed);
  const themes = random.shuffled(THEMES).slice(0, random.between(2, 4));
  /** True with the given probability if the case dwells on the theme, and seldom otherwise. */
  const often = (theme, probability) => random.chance(themes.includes(theme) ? probability : probability / 10);
  const dice = { ...random, often };

  const kind = random.weighted({ roll: 10, delete: 4, scale: 4, configure: 2 });
  const layout = layOut(dice, kind);
  const change = { kind, group: "old", ...detailsOf(kind, dice, layout) };
  const options =
    kind === "roll"
      ? { updateStrategy: random.pick(["DEFAULT", "DEFAULT", "MINIMAL"]), maxUnavailable: random.pick([1, 1, 2, 3]) }
      : {};

  const drafts = draftWorkloads(dice, layout, change);
  const leaving = { delete: layout.old.length, scale: layout.old.length - change.desired }[kind] ?? 0;
  const objects = [
    ...nodeObjects(dice, layout, drafts, leaving),
    ...drafts.flatMap(workloadObjects),
    ...budgetsFor(dice, drafts),
  ];
  return { seed, themes, change, options, objects };
}

function detailsOf(kind, dice, { old }) {
  if (kind === "scale") return { desired: dice.between(1, old.length - 1) };
  if (kind !== "configure") return {};
  const effect = dice.weighted({ NoExecute: 4, NoSchedule: 1, none: 2 });
  return {
    setLabels: {},
    removeLabels: effect === "none" ? ["disk"] : [],
    addTaints: effect === "none" ? [] : [{ key: MAINTENANCE, value: "true", effect }],
    removeTaints: [],
  };
}
