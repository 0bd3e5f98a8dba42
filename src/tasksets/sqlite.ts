import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { Kysely, type SqliteDatabase, SqliteDialect } from "kysely";
import { messageOf, StorageError } from "../model/errors.ts";
import { migrate } from "./migrations.ts";
import { type Tables, withoutNul } from "./schema.ts";

/** How long a write waits for another process's. */
const BUSY_TIMEOUT_MS = 10_000;

const NEXT_STEPS: readonly [code: RegExp, next: string][] = [
  [/^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT)/, "Free some space on its disk, or set DAYTWO_HOME to a folder on another."],
  [/^SQLITE_(BUSY|LOCKED)/, "Another process keeps it locked. End that one, or let it go on."],
  [/^SQLITE_(CORRUPT|NOTADB)/, "Move it away. That loses the history, but never the ability to plan."],
];

/** Opens the database in a folder, making both if need be. Whatever goes wrong with the file is a `StorageError`. */
export async function openSqlite(home: string): Promise<Kysely<Tables>> {
  const path = join(home, "daytwo.db");
  const fail = (error: unknown): never => {
    const { code = "" } = error as NodeJS.ErrnoException;
    const [, next = "Make it and its folder writable, or set DAYTWO_HOME to another folder."] =
      NEXT_STEPS.find(([pattern]) => pattern.test(code)) ?? [];
    throw new StorageError(`daytwo cannot use its database, ${path}: ${messageOf(error)}. ${next}`, { cause: error });
  };
  const trying = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      return fail(error);
    }
  };

  // A native module, which commands without a database should not have to load.
  const { default: Database } = await import("libsql");
  await mkdir(home, { recursive: true, mode: 0o700 }).catch(fail);
  const file = trying(() => new Database(path));
  // SQLite's default journal syncs each commit, so an intent outlives a power cut, and it needs no shared memory,
  // so a home on a network file system works. A taskset writes too little for WAL to matter.
  trying(() => file.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`));
  // As in PostgreSQL. A token for the cluster `dev` is not one for `DEV`.
  trying(() => file.exec("PRAGMA case_sensitive_like = ON"));
  const database: SqliteDatabase = {
    close: () => file.close(),
    prepare(sql) {
      // On a full disk SQLite has rolled back already, and a second rollback's error would hide the cause.
      const isMoot = sql === "rollback" && !file.inTransaction;
      const statement = trying(() => file.prepare(isMoot ? "select 1" : sql));
      return {
        reader: statement.reader,
        all: (parameters) => trying(() => statement.all(parameters.map(withoutNul))),
        run: (parameters) => trying(() => statement.run(parameters.map(withoutNul))),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  };
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  await migrate(db);
  return db;
}
