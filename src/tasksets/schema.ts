import { type Kysely, sql } from "kysely";
import { DaytwoError } from "../model/errors.ts";
import type { TaskStatus, TasksetStatus } from "../model/taskset.ts";

// Times are milliseconds since the epoch. Flags are 0 or 1, since libsql aborts the process on a boolean.

export interface TasksetRow {
  id: string;
  /** Rises with each taskset, whatever the clock does. */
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
  created_at: number;
  finished_at: number | null;
}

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
  detail: string | null;
  error: string | null;
  due_at: number;
  /** When the task last got further, as opposed to being looked at. */
  moved_at: number;
  started_at: number | null;
  finished_at: number | null;
}

export interface Tables {
  migrations: { version: number };
  tasksets: TasksetRow;
  tasks: TaskRow;
}

/** Version N of the database is what the first N of these make. A released one is never edited. */
const MIGRATIONS: readonly ((db: Kysely<Tables>) => Promise<void>)[] = [
  async ({ schema }) => {
    await schema
      .createTable("tasksets")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("serial", "integer", (column) => column.notNull())
      .addColumn("cluster_arn", "text", (column) => column.notNull())
      .addColumn("cluster_name", "text", (column) => column.notNull())
      .addColumn("account", "text", (column) => column.notNull())
      .addColumn("region", "text", (column) => column.notNull())
      .addColumn("status", "text", (column) => column.notNull())
      .addColumn("reason", "text")
      .addColumn("findings", "text", (column) => column.notNull())
      .addColumn("accepted", "text", (column) => column.notNull())
      .addColumn("detached", "integer", (column) => column.notNull())
      .addColumn("worker", "text")
      .addColumn("lease_until", "bigint", (column) => column.notNull())
      .addColumn("fence", "integer", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("finished_at", "bigint")
      .execute();
    await schema
      .createIndex("one_active_taskset_per_cluster")
      .unique()
      .on("tasksets")
      .column("cluster_arn")
      .where(sql.ref("status"), "in", ["pending", "running", "paused"])
      .execute();
    await schema.createIndex("tasksets_by_serial").on("tasksets").column("serial").execute();
    await schema
      .createTable("tasks")
      .addColumn("taskset_id", "text", (column) => column.notNull().references("tasksets.id"))
      .addColumn("id", "text", (column) => column.notNull())
      .addColumn("position", "integer", (column) => column.notNull())
      .addColumn("step", "text", (column) => column.notNull())
      .addColumn("token", "text", (column) => column.notNull())
      .addColumn("status", "text", (column) => column.notNull())
      .addColumn("memo", "text", (column) => column.notNull())
      .addColumn("detail", "text")
      .addColumn("error", "text")
      .addColumn("due_at", "bigint", (column) => column.notNull())
      .addColumn("moved_at", "bigint", (column) => column.notNull())
      .addColumn("started_at", "bigint")
      .addColumn("finished_at", "bigint")
      .addPrimaryKeyConstraint("tasks_key", ["taskset_id", "id"])
      .execute();
  },
  async ({ schema }) => {
    await schema
      .alterTable("tasks")
      .addColumn("gate", "text", (column) => column.notNull().defaultTo("{}"))
      .execute();
  },
  async ({ schema }) => {
    await schema.alterTable("tasksets").addColumn("sign_in", "text").execute();
  },
];

/** Kysely's own migrator takes no lock on SQLite. Here the row that records a migration is also the lock on it. */
export async function migrate(db: Kysely<Tables>): Promise<void> {
  await db.schema
    .createTable("migrations")
    .ifNotExists()
    .addColumn("version", "integer", (column) => column.primaryKey())
    .execute();
  const done = (await db.selectFrom("migrations").select("version").execute()).map(({ version }) => version);
  if (done.some((version) => version > MIGRATIONS.length)) {
    throw new DaytwoError("The database was written by a newer daytwo, and is left untouched. Upgrade daytwo.");
  }
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (done.includes(index + 1)) continue;
    await db.transaction().execute(async (transaction) => {
      const first = await transaction
        .insertInto("migrations")
        .values({ version: index + 1 })
        .onConflict((conflict) => conflict.doNothing())
        .returning("version")
        .executeTakeFirst();
      if (first) await migration(transaction);
    });
  }
}
