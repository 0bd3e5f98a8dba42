import type { Finding, Verdict } from "./finding.ts";

export const FATES = ["blocks", "lost", "pending", "moves", "stays"] as const;
export type Fate = (typeof FATES)[number];

export interface PodFate {
  readonly namespace: string;
  readonly name: string;
  readonly fate: Fate;
  readonly reason: string;
  readonly node: string;
  /** `NAMESPACE/NAME` of its Deployment, StatefulSet or other owner, or of itself if it has none. */
  readonly workload: string;
}

/** How many Ready pods a workload has, and the fewest that any drain order leaves it. */
export interface Expectation {
  readonly kind: string;
  readonly workload: string;
  readonly before: number;
  readonly after: number;
}

export interface Forecast {
  readonly verdict: Verdict;
  readonly completes: "yes" | "no" | "maybe";
  /** Those of one workload stand together, and the worst come first. */
  readonly findings: readonly Finding[];
  /** As in the worst of the drain orders. */
  readonly pods: readonly PodFate[];
  /** The present nodes that are drained, in that same order. */
  readonly nodes: readonly string[];
  /** How many drain orders were played. */
  readonly orders: number;
  readonly assumptions: readonly string[];
  readonly expectations: readonly Expectation[];
}
