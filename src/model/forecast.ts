import type { Finding, Verdict } from "./finding.ts";
import type { Expectation } from "./gate.ts";
import { groupBy } from "./maps.ts";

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

export const countFates = (pods: readonly PodFate[]): Record<string, number> =>
  Object.fromEntries([...groupBy(pods, ({ fate }) => fate)].map(([fate, { length }]) => [fate, length]));

export interface Forecast {
  readonly verdict: Verdict;
  readonly completes: "yes" | "no" | "maybe";
  /** Those of one workload stand together, and the worst come first. */
  readonly findings: readonly Finding[];
  /** As in the worst of the drain orders. */
  readonly pods: readonly PodFate[];
  /** The present nodes that are drained, in that same order. */
  readonly nodes: readonly string[];
  /** The zone of each of those nodes, and of each that one of the pods is on. Empty where no label tells. */
  readonly zones: Readonly<Record<string, string>>;
  /** How many drain orders were played. */
  readonly orders: number;
  readonly assumptions: readonly string[];
  readonly expectations: readonly Expectation[];
}
