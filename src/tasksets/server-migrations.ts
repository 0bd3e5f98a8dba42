import type { ColumnDefinitionBuilder, CreateTableBuilder, Kysely } from "kysely";
import type { Tables } from "./schema.ts";

// The migrations that make the tables of `daytwo serve`. Their rows are described in `service/tables.ts`.

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.primaryKey();

export async function addServerTables({ schema }: Kysely<Tables>): Promise<void> {
  await schema
    .createTable("tokens")
    .addColumn("id", "text", key)
    .addColumn("name", "text", required)
    .addColumn("role", "text", required)
    .addColumn("clusters", "text")
    .addColumn("hash", "text", (column) => column.unique())
    .addColumn("issuer", "text")
    .addColumn("trust", "text")
    .addColumn("created_by", "text", required)
    .addColumn("created_at", "bigint", required)
    .addColumn("expires_at", "bigint")
    .addColumn("revoked_at", "bigint")
    .execute();
  await schema
    .createTable("credentials")
    .addColumn("name", "text", key)
    .addColumn("profile", "text")
    .addColumn("role_arn", "text")
    .addColumn("external_id", "text")
    .addColumn("created_by", "text", required)
    .addColumn("created_at", "bigint", required)
    .execute();
  await schema
    .createTable("clusters")
    .addColumn("arn", "text", key)
    .addColumn("name", "text", required)
    .addColumn("region", "text", required)
    .addColumn("account", "text", required)
    .addColumn("project", "text")
    .addColumn("sign_in", "text")
    .addColumn("status", "text")
    .addColumn("status_at", "bigint")
    .addColumn("due_at", "bigint", required)
    .addColumn("created_at", "bigint", required)
    .execute();
  await schema.createIndex("clusters_by_name").on("clusters").column("name").execute();
  await schema.createIndex("clusters_by_due").on("clusters").column("due_at").execute();
  await schema
    .createTable("plans")
    .addColumn("id", "text", key)
    .addColumn("cluster_arn", "text", required)
    .addColumn("owner", "text", required)
    .addColumn("summary", "text", required)
    .addColumn("sealed", "text", required)
    .addColumn("awaits_approval", "integer", required)
    .addColumn("taskset_id", "text")
    .addColumn("created_at", "bigint", required)
    .addColumn("expires_at", "bigint", required)
    .execute();
  await schema.createIndex("plans_by_time").on("plans").column("created_at").execute();
  await schema.createIndex("plans_by_cluster").on("plans").columns(["cluster_arn", "owner"]).execute();
  await schema.createTable("facts").addColumn("name", "text", key).addColumn("value", "text", required).execute();
}

export async function addSyncTables({ schema }: Kysely<Tables>): Promise<void> {
  const claimable = (name: string): CreateTableBuilder<string> =>
    schema
      .createTable(name)
      .addColumn("id", "text", key)
      .addColumn("due_at", "bigint")
      .addColumn("worker", "text")
      .addColumn("lease_until", "bigint");
  await claimable("syncs")
    .addColumn("settings", "text", required)
    .addColumn("commit", "text")
    .addColumn("error", "text")
    .addColumn("polled_at", "bigint")
    .addColumn("asked_at", "bigint", required)
    .addColumn("created_by", "text", required)
    .addColumn("created_at", "bigint", required)
    .execute();
  let files = claimable("sync_files");
  for (const name of ["sync", "path", "commit"]) files = files.addColumn(name, "text", required);
  const fromGit = ["cluster", "obstacle", "cause", "content", "sources", "bundle", "change"];
  const fromAws = ["arn", "stage", "state", "message", "plan_id", "plan_digest", "taskset_id", "drift"];
  for (const name of [...fromGit, ...fromAws]) files = files.addColumn(name, "text");
  await files.addColumn("checked_at", "bigint").execute();
  for (const column of ["sync", "arn", "due_at", "lease_until"]) {
    await schema.createIndex(`sync_files_by_${column}`).on("sync_files").column(column).execute();
  }
}
