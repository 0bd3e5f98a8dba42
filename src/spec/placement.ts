import {
  ANYWHERE,
  isSamePlacement,
  type PlacedToleration,
  type Placement,
  showToleration,
} from "../model/blueprint/placement.ts";
import { TAINT_EFFECTS } from "../model/desired.ts";
import type { Place } from "../model/place.ts";
import { labelKey, labels, labelValue } from "./vocabulary.ts";
import { fail, failAt, list, object, type Reader, refine } from "./yaml/readers.ts";
import type { Tree } from "./yaml/tree.ts";
import { count, flag, oneOf } from "./yaml/values.ts";

const toleration: Reader<PlacedToleration> = refine(
  object({
    key: labelKey,
    operator: oneOf(["Equal", "Exists"]),
    value: labelValue,
    effect: oneOf(TAINT_EFFECTS),
    tolerationSeconds: count(0),
  }),
  ({ key, operator = "Equal", value, effect, tolerationSeconds }, context) => {
    const wrong = (message: string): undefined => fail(context, context.at, message);
    if (!key && operator === "Equal") return wrong("key is missing. Add it, or tolerate all with operator: Exists.");
    if (value && operator === "Exists") return wrong("operator: Exists takes no value. Remove one of the two.");
    // Rafay's exports write a zero for none.
    if (tolerationSeconds && effect !== "NoExecute") return wrong("tolerationSeconds needs effect: NoExecute. Add it.");
    return { key, operator, value, effect, tolerationSeconds: effect === "NoExecute" ? tolerationSeconds : undefined };
  },
);

/** Their order means nothing, so it must not make a difference. */
const tolerations: Reader<PlacedToleration[]> = refine(list(toleration), (read) =>
  [...new Map(read.map((each) => [showToleration(each), each]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, each]) => each),
);

const shape = {
  nodeSelector: labels,
  tolerations,
  daemonSetOverride: object({ nodeSelectionEnabled: flag, tolerations, daemonSetTolerations: tolerations }),
};

/** If it is there, it is the whole truth: what it leaves out is removed. */
export const placement: Reader<Placement> = (node, context) => {
  const unknown: Place[] = [];
  const read = object(shape)(withKnownSpelling(node), { ...context, unmanaged: unknown });
  for (const place of unknown) failAt(context, place, "a placement without this may differ. Correct it, or remove it.");
  if (!read) return undefined;
  const { nodeSelectionEnabled = false, tolerations, daemonSetTolerations } = read.daemonSetOverride ?? {};
  return {
    nodeSelector: { ...read.nodeSelector },
    tolerations: read.tolerations ?? [],
    daemonSetOverride: { nodeSelectionEnabled, tolerations: [...(tolerations ?? []), ...(daemonSetTolerations ?? [])] },
  };
};

/** Rafay's Terraform provider writes `daemonsetOverride`. */
function withKnownSpelling(node: Tree): Tree {
  if (node.kind !== "map") return node;
  const entries = node.entries.map(({ key, value }) => ({
    key: key.text === "daemonsetOverride" ? { ...key, text: "daemonSetOverride" } : key,
    value,
  }));
  return { ...node, entries };
}

export function writePlacement(placed: Placement | undefined): object | undefined {
  if (!placed || isSamePlacement(placed, ANYWHERE)) return undefined;
  const some = <T extends object>(items: T): T | undefined => (Object.keys(items).length > 0 ? items : undefined);
  const { nodeSelectionEnabled, tolerations } = placed.daemonSetOverride;
  return {
    nodeSelector: some(placed.nodeSelector),
    tolerations: some(placed.tolerations),
    daemonSetOverride:
      nodeSelectionEnabled || some(tolerations) ? { nodeSelectionEnabled, tolerations: some(tolerations) } : undefined,
  };
}
