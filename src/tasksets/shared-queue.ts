import { type Kysely, sql } from "kysely";
import PgBoss from "pg-boss";
import { messageOf, StorageError } from "../model/errors.ts";
import { poolSettings } from "./postgres.ts";
import type { Queue } from "./queue.ts";
import type { Tables } from "./schema.ts";

const NAME = "advance";
/** For the jobs of a replica that dies in the middle of taking them. They are only forgotten. */
const JOB = { expireInSeconds: 60, retryLimit: 0 };
/** Any number that no other program locks on the same database. */
const SETUP_LOCK = 0x64_61_79_32;

/** The queue that replicas share. It never uses pg-boss's `work`, which ends the process when PostgreSQL restarts. */
export async function sharedQueue(url: string, db: Kysely<Tables>, onError: (error: unknown) => void): Promise<Queue> {
  const boss = new PgBoss({
    ...(poolSettings(url) as PgBoss.DatabaseOptions),
    max: 5,
    schedule: false,
    maintenanceIntervalSeconds: 30,
    archiveCompletedAfterSeconds: 60,
    deleteAfterSeconds: 60,
  });
  // The error itself holds the whole connection, which has no place in a log.
  boss.on("error", (error) => onError(new StorageError(`daytwo cannot use its queue: ${messageOf(error)}`)));
  try {
    await boss.start();
    // Two replicas that make the queue at once would deadlock.
    await db.transaction().execute(async (transaction) => {
      await sql`select pg_advisory_xact_lock(${SETUP_LOCK})`.execute(transaction);
      // Under this policy, one job of a key may wait.
      await boss.createQueue(NAME, { name: NAME, policy: "short", ...JOB });
    });
  } catch (error) {
    const next = "Let the database's user create the schema pgboss.";
    throw new StorageError(`daytwo cannot set up its queue: ${messageOf(error)}. ${next}`, { cause: error });
  }
  return {
    async send(ids, at, isUrgent = false) {
      const each = { ...JOB, name: NAME, startAfter: new Date(at), priority: Number(isUrgent) };
      // In one order, so that two replicas' inserts cannot wait for each other.
      const jobs = ids.toSorted().map((id) => ({ ...each, data: { id }, singletonKey: id }));
      if (jobs.length > 0) await boss.insert(jobs);
    },
    async take(batchSize) {
      const jobs = await boss.fetch<{ id: string }>(NAME, { batchSize });
      // Whether a worker lives is told by its lease, so the job has no more to do.
      const ids = jobs.map(({ id }) => id);
      if (ids.length > 0) await boss.deleteJob(NAME, ids).catch(onError);
      return jobs.map(({ data }) => data.id);
    },
    close: () => boss.stop({ graceful: false }),
  };
}
