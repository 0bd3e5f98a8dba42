import { z } from "zod";
import { KubeError } from "../kube/client.ts";
import type { DaytwoError } from "../model/errors.ts";
import { isActive } from "../model/taskset.ts";
import { hasTrouble, isSetback, type ServiceError } from "../model/trouble.ts";
import { some } from "../model/words.ts";
import { failed, type Move, waiting } from "../operations/framework/task.ts";
import type { StoredTask } from "./rows.ts";

// What becomes of a task whose call has failed. Only a change that the service refuses for good fails it at once.

export const NEEDS_CREDENTIALS = "Needs credentials.";

const MIN_DELAY_MS = 500;
/** A drain's Lease is renewed with 40 seconds left, so it outlasts the longest wait. */
const MAX_DELAY_MS = 20_000;
const MAX_RETRY_AFTER_MS = 5 * 60_000;
/** Rights take a while to spread, and EKS refuses good tokens while it cannot ask STS. After this long, it pauses. */
const REFUSED_MS = 30_000;
/** What was just made may not show everywhere yet. After this long, it is taken to be gone, and the task fails. */
const UNSEEN_MS = 2 * 60_000;

/** The moves of a task that have ended in a failed call, one after another. */
const streakSchema = z.object({ since: z.number(), trouble: z.string(), troubleSince: z.number() });
export type Streak = z.infer<typeof streakSchema>;

export const streakOf = ({ streak }: Pick<StoredTask, "streak">): Streak | undefined =>
  streak ? streakSchema.parse(JSON.parse(streak)) : undefined;

/** Up to as long again as it has waited so far: the waits grow exponentially, and those of two tasks drift apart. */
export function backOff(waitedMs: number, { retryAfterMs }: ServiceError): number {
  const delay = Math.min(MAX_DELAY_MS, MIN_DELAY_MS + waitedMs) * (0.5 + Math.random() / 2);
  return retryAfterMs > delay ? Math.min(MAX_RETRY_AFTER_MS, retryAfterMs) + delay / 2 : delay;
}

export interface Outcome {
  readonly move: Move;
  readonly streak?: Streak;
  /** How long to leave the task alone, if not for as long as between two polls. */
  readonly delayMs?: number;
}

/** For a move that `began` then, and has ended in an error. */
export function afterError(error: DaytwoError, before: Streak | undefined, began: number, now: number): Outcome {
  if (!isSetback(error)) return { move: failed(error.message) };
  const { trouble } = error;
  const troubleSince = before?.trouble === trouble ? before.troubleSince : now;
  const streak = { since: before?.since ?? began, trouble, troubleSince };
  return { move: moveAfter(error, now - troubleSince), streak, delayMs: backOff(now - streak.since, error) };
}

function moveAfter(error: ServiceError, lastedMs: number): Move {
  const { trouble, message } = error;
  const again = waiting(`will try again. ${message}`);
  if (trouble === "transient" || trouble === "busy") return again;
  if (trouble === "not-found") return lastedMs < UNSEEN_MS ? again : failed(message);
  // New keys have been looked for by the time that AWS's refusal gets here.
  const isCertain = trouble === "credentials" && !(error instanceof KubeError);
  if (!isCertain && lastedMs < REFUSED_MS) return again;
  const reason = hasTrouble(error, "credentials") ? `${NEEDS_CREDENTIALS} ${message}` : message;
  return { status: "paused", reason, findings: [] };
}

/** One reason for a taskset from those of its tasks, with what AWS does while nobody is looking. */
export function pauseReason(reasons: readonly string[], tasks: readonly StoredTask[]): string {
  const isSignedOut = (reason: string): boolean => reason.startsWith(NEEDS_CREDENTIALS);
  const inAws = tasks.flatMap(({ status, memo, gate, error }) =>
    isActive(status) && gate.doneAt === undefined && error === null ? (memo.inAws ?? []) : [],
  );
  return [
    ...reasons.filter(isSignedOut).slice(0, 1),
    ...new Set(reasons.filter((reason) => !isSignedOut(reason))),
    ...(inAws.length > 0 ? [`Meanwhile ${some(inAws)} ${inAws.length > 1 ? "go" : "goes"} on.`] : []),
  ].join(" ");
}
