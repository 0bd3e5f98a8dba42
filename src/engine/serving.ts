import { LRUCache } from "lru-cache";
import { unlessExpected } from "../model/errors.ts";
import { hasTrouble } from "../model/trouble.ts";
import { advance, pause } from "../tasksets/advance.ts";
import { holding } from "../tasksets/lease.ts";
import { memoryQueue } from "../tasksets/queue.ts";
import { QueueRunner, type Turn } from "../tasksets/run-queued.ts";
import { WrongKey } from "../tasksets/sealing.ts";
import { NEEDS_CREDENTIALS } from "../tasksets/setbacks.ts";
import { windDown } from "../tasksets/wind-down.ts";
import type { Ways } from "../tasksets/worker.ts";
import type { Context } from "./context.ts";
import { waysTo } from "./ways.ts";

export { distrustLocalCharts } from "../kube/helm/run.ts";
export type { QueueRunner };

const WAYS_KEPT = { max: 5000, ttl: 5 * 60_000, ttlAutopurge: true };

export interface Observer {
  /** `isOver` says that it has paused or ended, or is in other hands. */
  onTurn(taskset: string, ms: number, isOver: boolean): Promise<void>;
  onError(error: unknown, taskset?: string): void;
}

/** Works on every taskset of the database, in the background, until it is stopped. */
export async function serveTasksets(context: Context, { onTurn, onError }: Observer): Promise<QueueRunner> {
  const store = await context.store();
  const kept = new LRUCache<string, Ways>(WAYS_KEPT);

  /** A server that cannot reach the cluster or read a step, and is not going to, says so where its user is looking. */
  const giveUp = async (id: string, worker: string, error: unknown): Promise<undefined> => {
    unlessExpected(error);
    if (hasTrouble(error, "transient")) throw error;
    const lead = hasTrouble(error, "credentials") ? NEEDS_CREDENTIALS : "The server cannot go on.";
    await holding(store.claim(id, worker), async (lease) => {
      if (lease.taskset.ending) await windDown(store, lease, () => Promise.reject(error));
      else await pause(lease, await store.tasks(id), [{ reason: `${lead} ${error.message}`, findings: [] }]);
    });
  };
  const reach = async (id: string, worker: string): Promise<Ways | undefined> => {
    const [taskset] = await store.list({ id });
    if (!taskset) return undefined;
    // A context of its own, so that the way to its Kubernetes goes when it does.
    const ways = await waysTo(context.with({}), taskset).catch((error: unknown) => giveUp(id, worker, error));
    kept.set(id, ways);
    return ways;
  };
  const turn: Turn = async (id, name) => {
    const began = performance.now();
    // Under the lease, so that no sweep takes it for neglected while AWS is slow.
    const ways = kept.get(id) ?? (await holding(store.claim(id, name), () => reach(id, name)));
    const unlessSealed = (error: unknown): Promise<undefined> =>
      error instanceof WrongKey ? giveUp(id, name, error) : Promise.reject(error);
    const next = ways && (await advance({ name, store, ...ways }, id).catch(unlessSealed));
    if (next === undefined) kept.delete(id);
    await onTurn(id, performance.now() - began, next === undefined);
    return next;
  };

  const { databaseUrl } = context;
  const queue = databaseUrl
    ? await (await import("../tasksets/shared-queue.ts")).sharedQueue(databaseUrl, await context.database(), onError)
    : memoryQueue(context.clock);
  return new QueueRunner(store, queue, turn, onError);
}
