import type { Ending, TaskStatus, TasksetStatus } from "../model/taskset.ts";

// Times are milliseconds since the epoch. Flags are 0 or 1, since libsql aborts the process on a boolean.

/** PostgreSQL refuses text with a NUL in it, as an error's message may have, and SQLite reads only up to that. */
export const withoutNul = (value: unknown): unknown =>
  typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value;

export interface TasksetRow {
  id: string;
  /** Rises with each taskset, whatever the clock does. Two that are made at once, on two clusters, may share one. */
  serial: number;
  cluster_arn: string;
  cluster_name: string;
  account: string;
  region: string;
  /** JSON, with any external id sealed. Null for the standard chain. */
  sign_in: string | null;
  status: TasksetStatus;
  reason: string | null;
  /** JSON. */
  findings: string;
  /** JSON. */
  accepted: string;
  /** Whether it was left for AWS to finish, so that whoever looks at it next may bring it up to date. */
  detached: 0 | 1;
  worker: string | null;
  lease_until: number;
  /** Rises with each claim. A write that carries an older one changes nothing. */
  fence: number;
  /** Once this is set, whoever holds the lease winds the taskset down. */
  ending: Ending | null;
  /** When a server means to look at it next. Null if none has taken it on. */
  next_at: number | null;
  retry_of: string | null;
  /** JSON. */
  planned: string | null;
  created_at: number;
  progress_at: number;
  finished_at: number | null;
}

/** What is read only when it is needed. */
interface TasksetSource {
  /** Sealed: what it was planned from. It is dropped on success, after which there is nothing to retry. */
  request: string | null;
  /** Digests of the caller's idempotency key, and of the request that it came with. */
  once: string | null;
  fingerprint: string | null;
}

/** A request may be megabytes, and a taskset's row is read for every move. */
export const TASKSET_COLUMNS = [
  "id",
  "serial",
  "cluster_arn",
  "cluster_name",
  "account",
  "region",
  "sign_in",
  "status",
  "reason",
  "findings",
  "accepted",
  "detached",
  "worker",
  "lease_until",
  "fence",
  "ending",
  "next_at",
  "retry_of",
  "planned",
  "created_at",
  "progress_at",
  "finished_at",
] as const satisfies (keyof TasksetRow)[];

export interface TaskRow {
  taskset_id: string;
  id: string;
  position: number;
  /** JSON, with a sensitive input sealed. */
  step: string;
  token: string;
  status: TaskStatus;
  /** JSON. */
  memo: string;
  /** JSON: the forecast before a disruptive task, and the outcome after it. */
  gate: string;
  /** JSON. */
  reaping: string | null;
  detail: string | null;
  error: string | null;
  /** JSON: since when its calls have been failing. */
  streak: string | null;
  due_at: number;
  /** When the task last got further, as opposed to being looked at. */
  moved_at: number;
  started_at: number | null;
  finished_at: number | null;
}

export interface EventRow {
  taskset_id: string;
  position: number;
  at: number;
  /** JSON. */
  happening: string;
}

export interface Tables {
  migrations: { version: number };
  tasksets: TasksetRow & TasksetSource;
  tasks: TaskRow;
  events: EventRow;
}
