import type { Finding } from "./finding.ts";
import type { GateRecord } from "./gate.ts";
import type { ClusterIdentity } from "./live.ts";
import type { Change, Step } from "./plan.ts";

export type TasksetStatus = "pending" | "running" | "paused" | "succeeded" | "failed" | "cancelled" | "reaped";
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
  readonly startedAt: string | null;
  readonly finishedAt: string | null;
}

/** The stored plan of one apply. */
export interface Taskset {
  readonly id: string;
  readonly cluster: ClusterIdentity;
  readonly status: TasksetStatus;
  /** Why it is paused. */
  readonly reason: string | null;
  /** The findings that paused it. */
  readonly findings: readonly Finding[];
  /** The waivers that it was given. */
  readonly accepted: readonly string[];
  /** Whether a process is working on it now. */
  readonly attended: boolean;
  /** Whether it was left for AWS to finish, with `--no-wait`. */
  readonly detached: boolean;
  readonly createdAt: string;
  readonly finishedAt: string | null;
  readonly tasks: readonly Task[];
}
