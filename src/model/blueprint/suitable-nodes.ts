import { labelOf, tolerates } from "../selectors.ts";
import type { Node } from "../workloads.ts";
import type { Placement } from "./placement.ts";

export const isSelected = ({ nodeSelector }: Placement, { labels }: Pick<Node, "labels">): boolean =>
  Object.entries(nodeSelector).every(([key, value]) => labelOf(labels, key) === value);

/** Kubernetes and the cloud put these on a node for a while, as when it is cordoned or starting. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\/|not-ready$/;

export function untolerated({ tolerations }: Placement, { taints }: Pick<Node, "taints">): Node["taints"] {
  const own = tolerations.map(({ key = "", operator, value = "", effect = "" }) => ({ key, operator, value, effect }));
  return taints
    .filter(({ key, effect }) => effect !== "PreferNoSchedule" && !PASSING_TAINT.test(key))
    .filter((taint) => !own.some((toleration) => tolerates(toleration, taint)));
}

export const satisfies = (placement: Placement, node: Pick<Node, "labels" | "taints">): boolean =>
  isSelected(placement, node) && untolerated(placement, node).length === 0;
