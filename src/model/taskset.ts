import type { Finding } from "./finding.ts";
import type { GateRecord } from "./gate.ts";
import type { Happening, Planned, ReapingRecord } from "./history.ts";
import type { ClusterIdentity } from "./live.ts";
import type { Change, Step } from "./plan.ts";

export type TasksetStatus = "pending" | "running" | "paused" | "succeeded" | "failed" | "cancelled" | "reaped";
/** The ways in which a taskset is ended before it has run its course. */
export type Ending = "cancelled" | "reaped";
export type TaskStatus = TasksetStatus | "skipped";

/** A worker may advance a taskset in one of these states. */
export const MOVING: readonly TasksetStatus[] = ["pending", "running"];
/** An active taskset holds its cluster. */
export const ACTIVE: readonly TasksetStatus[] = [...MOVING, "paused"];

export const isMoving = (status: TaskStatus): boolean => MOVING.some((each) => each === status);
export const isActive = (status: TaskStatus): boolean => ACTIVE.some((each) => each === status);

/** One step of a plan, and how far it has come. Times are ISO 8601. */
export interface Task {
  readonly id: string;
  readonly operation: string;
  readonly target: string;
  readonly effect: Step["effect"];
  readonly after: readonly string[];
  readonly changes: readonly Change[];
  readonly status: TaskStatus;
  /** What it is waiting for, or what was left going on in AWS. */
  readonly detail: string | null;
  readonly error: string | null;
  /** For a disruptive task: the forecast that was taken just before it, and how the pods were found after it. */
  readonly forecast?: GateRecord["forecast"];
  readonly outcome?: GateRecord["outcome"];
  /** What the reaper found and did. */
  readonly reaping?: ReapingRecord;
  readonly startedAt: string | null;
  readonly finishedAt: string | null;
}

/** The stored plan of one apply. */
export interface Taskset {
  readonly id: string;
  readonly cluster: ClusterIdentity;
  readonly status: TasksetStatus;
  /** Why it is paused, or was reaped. */
  readonly reason: string | null;
  /** The findings that paused it. */
  readonly findings: readonly Finding[];
  /** The waivers that it was given. */
  readonly accepted: readonly string[];
  /** Whether a process is working on it now. */
  readonly attended: boolean;
  /** Whether it was left for AWS to finish, with `--no-wait`. */
  readonly detached: boolean;
  /** Set while it is being cancelled or reaped. It holds its cluster until its nodes have been given back. */
  readonly ending: Ending | null;
  /** The taskset whose retry it is. */
  readonly retryOf: string | null;
  readonly createdAt: string;
  /** When it last got further, or was resumed. The reaper counts from here. */
  readonly progressAt: string;
  readonly finishedAt: string | null;
  readonly planned?: Planned;
  readonly tasks: readonly Task[];
  readonly history: readonly (Happening & { readonly at: string })[];
}
