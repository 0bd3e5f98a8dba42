import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { Kysely, type SqliteDatabase, SqliteDialect } from "kysely";
import { DaytwoError, messageOf } from "../model/errors.ts";
import { migrate } from "./migrations.ts";
import type { Tables } from "./schema.ts";

/** How long a write waits for another process's. */
const BUSY_TIMEOUT_MS = 10_000;

/** Opens the database in a folder, making both if need be. */
export async function openSqlite(home: string): Promise<Kysely<Tables>> {
  const path = join(home, "daytwo.db");
  try {
    // A native module, which commands without a database should not have to load.
    const { default: Database } = await import("libsql");
    await mkdir(home, { recursive: true, mode: 0o700 });
    const database = new Database(path);
    // SQLite's default journal syncs each commit, so an intent outlives a power cut, and it needs no shared memory,
    // so a home on a network file system works. A taskset writes too little for WAL to matter.
    database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: database as SqliteDatabase }) });
    await migrate(db);
    return db;
  } catch (error) {
    if (error instanceof DaytwoError) throw error;
    const next = "Make it writable, or set DAYTWO_HOME to another folder.";
    throw new DaytwoError(`daytwo cannot use its database, ${path}: ${messageOf(error)}. ${next}`);
  }
}
