import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { type Kysely, sql, type UpdateQueryBuilder, type UpdateResult } from "kysely";
import type { Logger } from "pino";
import { DaytwoError } from "../../model/errors.ts";
import type { Service } from "../service.ts";
import type { Claimable, Database, SyncFileRow, SyncRow } from "../tables.ts";

// Shares rows among replicas. One that dies lets its claims lapse, and one that has lost a claim cannot write.

const LEASE_MS = 30_000;
const IDLE_MS = 500;

export const UNCLAIMED = { worker: null, lease_until: null } as const;

interface Rows {
  syncs: SyncRow;
  sync_files: SyncFileRow;
}
type Table = keyof Rows;

const tables = (db: Database): Kysely<Record<Table, Claimable>> => db as unknown as Kysely<Record<Table, Claimable>>;

class Lost extends Error {}

export interface Claim<Row> {
  /** As it was when it was claimed. */
  readonly row: Row;
  readonly at: number;
  /** Comes when the claim is lost, or the replica stops. */
  readonly signal: AbortSignal;
  /** In one transaction, and only while the claim holds. */
  write<T>(work: (db: Database) => Promise<T>): Promise<T>;
}

export interface Job<Name extends Table> {
  readonly table: Name;
  /** On one replica. */
  readonly atOnce: number;
  /** Gives the milliseconds after which the row is due again, or null for never. */
  work(service: Service, claim: Claim<Rows[Name]>, log: Logger): Promise<number | null>;
}

function claimDue({ db, context }: Service, table: Table, worker: string, most: number): Promise<Claimable[]> {
  const now = context.clock.now();
  const isDue = sql<boolean>`(lease_until <= ${now} or (lease_until is null and due_at <= ${now}))`;
  const due = tables(db).selectFrom(table).select("id").where(isDue);
  return tables(db)
    .updateTable(table)
    .set({ worker, lease_until: now + LEASE_MS, due_at: null })
    .where("id", "in", due.orderBy((eb) => eb.fn.coalesce("due_at", "lease_until")).limit(most))
    .where(isDue)
    .returningAll()
    .execute();
}

async function hold<Name extends Table>(
  service: Service,
  { table, work }: Job<Name>,
  row: Rows[Name],
  log: Logger,
  stopping: AbortSignal,
): Promise<void> {
  const { clock } = service.context;
  const ending = new AbortController();
  const end = (): void => ending.abort(new Lost());
  const own = (db: Database): UpdateQueryBuilder<Record<Table, Claimable>, Table, Table, UpdateResult> =>
    tables(db)
      .updateTable(table as Table)
      .where((eb) => eb.and({ id: row.id, worker: row.worker }));
  const renew = async (db: Database): Promise<void> => {
    const renewed = own(db).set({ lease_until: clock.now() + LEASE_MS });
    if (!(await renewed.returning("id").executeTakeFirst())) end();
    ending.signal.throwIfAborted();
  };
  const write: Claim<unknown>["write"] = (writing) =>
    service.db.transaction().execute((db) => renew(db).then(() => writing(db)));

  stopping.addEventListener("abort", end);
  if (stopping.aborted) end();
  const heartbeat = setInterval(() => renew(service.db).catch(() => undefined), LEASE_MS / 3);
  const wait = await work(service, { row, at: clock.now(), signal: ending.signal, write }, log).catch(
    (error: unknown) => {
      if (ending.signal.aborted) return 0;
      log.error({ err: error, id: row.id });
      return LEASE_MS;
    },
  );
  clearInterval(heartbeat);
  stopping.removeEventListener("abort", end);
  await own(service.db)
    .set((eb) => ({
      ...UNCLAIMED,
      due_at: eb.fn.coalesce("due_at", eb.val(wait === null ? null : clock.now() + wait)),
    }))
    .execute();
}

/** Works on the rows that are due, each at its own pace, until the signal comes. */
export async function workOn<Name extends Table>(
  job: Job<Name>,
  service: Service,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  const running = new Set<Promise<void>>();
  const tell = (error: unknown): [] => {
    log.error({ err: error });
    return [];
  };
  while (!signal.aborted) {
    for (const row of await claimDue(service, job.table, randomUUID(), job.atOnce - running.size).catch(tell)) {
      const held: Promise<void> = hold(service, job, row as Rows[Name], log, signal)
        .catch(tell)
        .then(() => void running.delete(held));
      running.add(held);
    }
    await (running.size < job.atOnce ? setTimeout(IDLE_MS, 0, { signal }).catch(() => 0) : Promise.race(running));
  }
  await Promise.all(running);
}

/** What to report of a failure. One that is no answer from the world goes to the log. */
export function causeOf(error: unknown, { signal }: Claim<unknown>, log: Logger): string {
  signal.throwIfAborted();
  if (error instanceof DaytwoError) return error.message;
  log.error({ err: error });
  return "Unexpected error. The server's log has it.";
}
