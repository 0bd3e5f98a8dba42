import { once } from "node:events";
import { isActive, isMoving, type Taskset } from "../model/taskset.ts";
import { advance } from "./advance.ts";
import type { Worker } from "./worker.ts";

/** How often a waiting worker renews its lease and reports. */
export const TICK_MS = 1000;

export interface RunOptions {
  readonly onProgress?: (taskset: Taskset) => void;
  /** Stops at once, and leaves the taskset for the next worker. */
  readonly signal?: AbortSignal;
  /** Stop as soon as AWS can finish alone. */
  readonly detach?: boolean;
}

/** Advances a taskset until it pauses or ends. While another worker holds it, follows along, ready to take over. */
export async function runInProcess(
  worker: Worker,
  id: string,
  { onProgress, signal, detach }: RunOptions,
): Promise<void> {
  const { store } = worker;
  const { clock } = store;
  const stopped = signal ? once(signal, "abort").then(() => undefined) : new Promise<undefined>(() => {});
  let detached = false;
  try {
    while (!signal?.aborted) {
      const dueAt = await Promise.race([advance(worker, id), stopped]);
      const [taskset] = await store.list({ id });
      if (taskset) onProgress?.(taskset);
      if (!taskset || !isMoving(taskset.status)) return;
      detached =
        !!detach &&
        (await store.tasks(id)).every(({ status, memo }) => !isActive(status) || (memo.inAws && !memo.lookAgain));
      if (detached) return;
      const wait = Math.min(TICK_MS, (dueAt ?? Infinity) - clock.now());
      if (wait > 0) await Promise.race([clock.sleep(wait), stopped]);
    }
  } finally {
    // This also fences off a move that is still under way.
    await store.release(id, worker.name, detached);
  }
}
