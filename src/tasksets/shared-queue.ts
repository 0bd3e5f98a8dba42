import PgBoss from "pg-boss";
import { messageOf, StorageError } from "../model/errors.ts";
import { poolSettings } from "./postgres.ts";
import type { Queue } from "./queue.ts";

const NAME = "advance";
/** A job that outlives this is only forgotten. Whether its worker lives is told by the lease. */
const JOB = { expireInSeconds: 60, retryLimit: 0 };

/** The queue that replicas share. It never uses pg-boss's `work`, which ends the process when PostgreSQL restarts. */
export async function sharedQueue(url: string, onError: (error: unknown) => void): Promise<Queue> {
  const boss = new PgBoss({
    ...(poolSettings(url) as PgBoss.DatabaseOptions),
    max: 5,
    schedule: false,
    maintenanceIntervalSeconds: 30,
    archiveCompletedAfterSeconds: 60,
    deleteAfterSeconds: 60,
  });
  boss.on("error", onError);
  try {
    await boss.start();
    // Under this policy, one job of a key may wait.
    await boss.createQueue(NAME, { name: NAME, policy: "short", ...JOB });
  } catch (error) {
    const next = "Let the database's user create the schema pgboss.";
    throw new StorageError(`daytwo cannot set up its queue: ${messageOf(error)}. ${next}`, { cause: error });
  }
  return {
    async send(ids, at) {
      const startAfter = new Date(at);
      // In one order, so that two replicas' inserts cannot wait for each other.
      const jobs = ids.toSorted().map((id) => ({ name: NAME, data: { id }, singletonKey: id, startAfter, ...JOB }));
      if (jobs.length > 0) await boss.insert(jobs);
    },
    async take(batchSize) {
      const jobs = await boss.fetch<{ id: string }>(NAME, { batchSize, priority: false });
      return jobs.map(({ id, data }) => ({ taskset: data.id, done: () => boss.deleteJob(NAME, id) }));
    },
    close: () => boss.stop({ graceful: false }),
  };
}
