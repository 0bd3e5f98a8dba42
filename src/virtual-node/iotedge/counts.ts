import { digest } from "../../model/digest.ts";
import type { Deployment, Draft } from "./hub.ts";

// After a change of its condition, a deployment goes on showing the old one's counts, and the hub does not say so.

/** The time of the change in seconds, and a digest of the counts that it outdated. */
export const RETARGETED_LABEL = "daytwo-retargeted";
/** The hub counts every five minutes. */
const RECOUNT_MS = 6 * 60_000;

export type Counts = NonNullable<NonNullable<Deployment["systemMetrics"]>["results"]>;

const digestOf = ({ systemMetrics }: Deployment): string => digest(systemMetrics?.results).slice(0, 8);

/** An update with that label. Being in the hub, it outlasts a lost answer and a restart. */
export function stamped(draft: Draft, live: Deployment | undefined, now: number): Draft {
  const isRetargeted = live && live.targetCondition !== draft.targetCondition;
  const stamp = isRetargeted ? `${Math.floor(now / 1000)}-${digestOf(live)}` : live?.labels[RETARGETED_LABEL];
  return stamp ? { ...draft, labels: { ...draft.labels, [RETARGETED_LABEL]: stamp } } : draft;
}

/** Since when it has had its present condition. */
export const targetedAt = ({ labels, createdTimeUtc }: Deployment): number =>
  1000 * Number.parseInt(labels[RETARGETED_LABEL] ?? "", 10) || Date.parse(createdTimeUtc);

/** Empty until the hub has counted the devices of its present condition. */
export function countsOf(live: Deployment, now: number): Counts {
  const isOutdated = live.labels[RETARGETED_LABEL]?.endsWith(digestOf(live)) && now - targetedAt(live) < RECOUNT_MS;
  return (!isOutdated && live.systemMetrics?.results) || {};
}
