import type { Condition } from "./pod.ts";

/** As Kubernetes stores a time: to the second. */
export const timeOf = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, "");

export const truth = (holds: boolean): string => (holds ? "True" : "False");

export const holds = (conditions: readonly Condition[] | undefined, wanted: string): boolean =>
  !!conditions?.some(({ type, status }) => type === wanted && status === "True");

/** Of two of a type, the later counts. Other programs' conditions stay, and so does the time of one that stands. */
export function withConditions(live: readonly Condition[], ours: readonly Condition[], now: string): Condition[] {
  const before = new Map(live.map((condition) => [condition.type, condition]));
  const after = new Map(before);
  for (const { type, status, reason, message } of ours) {
    const earlier = before.get(type);
    const lastTransitionTime = (earlier?.status === status && earlier.lastTransitionTime) || now;
    after.set(type, { type, status, reason: reason || undefined, message: message || undefined, lastTransitionTime });
  }
  return [...after.values()];
}
