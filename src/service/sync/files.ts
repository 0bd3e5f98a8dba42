import type { SelectQueryBuilder } from "kysely";
import { type Drift, driftSchema, type SyncFile } from "../../api/syncs.ts";
import type { Tables } from "../../tasksets/schema.ts";
import type { Service } from "../service.ts";
import { type Database, isoOrNull, type SyncFileRow } from "../tables.ts";

// What the server knows of the files that it syncs.

/** All of a row but what is large. */
const COLUMNS = [
  ...(["id", "sync", "path", "commit", "cluster", "obstacle", "cause", "content", "sources", "change"] as const),
  ...(["arn", "stage", "state", "message", "plan_id", "taskset_id", "drift", "checked_at"] as const),
];
export type KnownFile = Pick<SyncFileRow, (typeof COLUMNS)[number]>;

export const knownFiles = (db: Database): SelectQueryBuilder<{ sync_files: SyncFileRow }, "sync_files", KnownFile> =>
  db.selectFrom("sync_files").select(COLUMNS);

export const driftOf = ({ drift }: Pick<SyncFileRow, "drift">): Drift | null =>
  drift === null ? null : driftSchema.parse(JSON.parse(drift));

export const fileReplyOf = (row: KnownFile): SyncFile => ({
  path: row.path,
  state: row.obstacle ?? row.state ?? "pending",
  message: row.cause ?? row.message,
  commit: row.commit,
  cluster: row.cluster,
  arn: row.arn,
  plan: row.plan_id,
  taskset: row.taskset_id,
  drift: driftOf(row),
  checkedAt: isoOrNull(row.checked_at),
});

/** By ARN. */
export async function driftsOf(db: Database, arns: readonly string[]): Promise<Map<string | null, Drift | null>> {
  const drifted = db.selectFrom("sync_files").select(["arn", "drift"]).where("drift", "is not", null);
  return new Map((await drifted.where("arn", "in", arns).execute()).map((row) => [row.arn, driftOf(row)]));
}

/** For a cluster that may have moved, or come free. */
export async function lookAgain(
  { db, context }: Pick<Service, "db" | "context">,
  arns: readonly string[] | SelectQueryBuilder<Tables, "tasksets", { cluster_arn: string }>,
): Promise<void> {
  const sound = db.updateTable("sync_files").where("obstacle", "is", null);
  await sound.set({ due_at: context.clock.now() }).where("arn", "in", arns).execute();
}
