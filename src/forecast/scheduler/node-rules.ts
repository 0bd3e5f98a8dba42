import type { Taint } from "../../model/desired.ts";
import { remembered } from "../../model/maps.ts";
import type { NodeRules } from "../../model/pod.ts";
import { CORDON, matches, matchesTerm, tolerates } from "../../model/selectors.ts";
import type { Node } from "../../model/workloads.ts";
import type { Host } from "../play/parts.ts";

export const isTolerated = ({ tolerations }: NodeRules, taint: Taint): boolean =>
  tolerations.some((toleration) => tolerates(toleration, taint));

export const selects = ({ nodeSelector, required }: NodeRules, node: Node): boolean =>
  matches(nodeSelector, node.labels) && (!required || required.some((term) => matchesTerm(term, node)));

/** The first taint that keeps the pod off. A cordon counts as the taint that stands for it. */
export function barringTaint(rules: NodeRules, { cordoned, taints }: Node): Taint | undefined {
  if (cordoned && !isTolerated(rules, CORDON)) return CORDON;
  return taints.find((taint) => taint.effect !== "PreferNoSchedule" && !isTolerated(rules, taint));
}

export const [SELECTED, TOLERATED] = [1, 2];
const KNOWN = 4;

export type Standing = (host: Host) => number;

/** For each set of rules, whether a node is `SELECTED` and `TOLERATED`, worked out once. */
export function standings(): (rules: NodeRules) => Standing {
  const all = new Map<NodeRules, Standing>();
  return (rules) =>
    remembered(all, rules, () => {
      let known = new Uint8Array(0);
      return ({ serial, node }) => {
        if (serial >= known.length) {
          const grown = new Uint8Array(2 * serial + 8);
          grown.set(known);
          known = grown;
        }
        known[serial] ||= KNOWN | (selects(rules, node) ? SELECTED : 0) | (barringTaint(rules, node) ? 0 : TOLERATED);
        return known[serial];
      };
    });
}
