import { z } from "zod";
import { findingSchema } from "../model/finding.ts";
import { type GateRecord, gateRecordSchema } from "../model/gate.ts";
import { plannedSchema, type ReapingRecord, reapingRecordSchema } from "../model/history.ts";
import type { ClusterIdentity } from "../model/live.ts";
import { type Step, stepSchema } from "../model/plan.ts";
import { isMoving, type Taskset } from "../model/taskset.ts";
import type { Memo } from "../operations/framework/task.ts";
import type { TaskRow, TasksetRow } from "./schema.ts";

// From the database's rows to what the rest of daytwo works with.

export interface StoredTask extends Readonly<Omit<TaskRow, "step" | "memo" | "gate" | "reaping">> {
  /** A sensitive input is still sealed. */
  readonly step: Step;
  readonly memo: Memo;
  readonly gate: GateRecord;
  readonly reaping?: ReapingRecord;
}

/** One that is still giving its nodes back has its error already. */
export const hasFailed = ({ error }: StoredTask): boolean => error !== null;

const memoSchema = z.looseObject({ inAws: z.string().optional(), lookAgain: z.boolean().optional() });

export const storedTask = (row: TaskRow): StoredTask => ({
  ...row,
  step: stepSchema.parse(JSON.parse(row.step)),
  memo: memoSchema.parse(JSON.parse(row.memo)),
  gate: gateRecordSchema.parse(JSON.parse(row.gate)),
  reaping: row.reaping ? reapingRecordSchema.parse(JSON.parse(row.reaping)) : undefined,
});

export const clusterOf = ({ cluster_name: name, region, account, cluster_arn: arn }: TasksetRow): ClusterIdentity => ({
  name,
  region,
  account,
  arn,
});

export const acceptedOf = (row: TasksetRow): string[] => z.array(z.string()).parse(JSON.parse(row.accepted));

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

/** A server lets go of a taskset between two moves. One that is this late for the next is taken to be gone. */
const SERVER_LATE_MS = 30_000;

export const isAttendedAt = ({ status, lease_until, next_at }: TasksetRow, now: number): boolean =>
  lease_until > now || (isMoving(status) && next_at !== null && next_at + SERVER_LATE_MS > now);

export function tasksetOf(
  row: TasksetRow,
  tasks: readonly StoredTask[],
  history: Taskset["history"],
  now: number,
): Taskset {
  return {
    id: row.id,
    cluster: clusterOf(row),
    status: row.status,
    reason: row.reason,
    findings: z.array(findingSchema).parse(JSON.parse(row.findings)),
    accepted: acceptedOf(row),
    attended: isAttendedAt(row, now),
    detached: row.detached === 1,
    ending: row.ending,
    retryOf: row.retry_of,
    createdAt: new Date(row.created_at).toISOString(),
    progressAt: new Date(row.progress_at).toISOString(),
    finishedAt: iso(row.finished_at),
    planned: row.planned ? plannedSchema.parse(JSON.parse(row.planned)) : undefined,
    tasks: tasks.map(
      ({
        id,
        step: { operation, target, effect, after, changes },
        status,
        detail,
        error,
        gate,
        reaping,
        ...times
      }) => ({
        id,
        operation,
        target,
        effect,
        after,
        changes,
        status,
        detail,
        error,
        forecast: gate.forecast,
        outcome: gate.outcome,
        reaping,
        startedAt: iso(times.started_at),
        finishedAt: iso(times.finished_at),
      }),
    ),
    history,
  };
}
