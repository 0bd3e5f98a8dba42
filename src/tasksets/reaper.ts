import prettyMs from "pretty-ms";
import type { Actor } from "../model/history.ts";
import { isActive, type Taskset } from "../model/taskset.ts";
import { hasTrouble } from "../model/trouble.ts";
import { operationNamed } from "../operations/index.ts";
import { holding, unlessUnwritable } from "./lease.ts";
import { stalledTask } from "./reap-task.ts";
import type { Store } from "./store.ts";
import { windDown } from "./wind-down.ts";
import type { Ways } from "./worker.ts";

export interface Reaper {
  /** Unique to one run of one process. */
  readonly name: string;
  readonly store: Store;
  readonly expiryMs: number;
  /** It fails as `not-found` if the cluster is gone. */
  reach(): Promise<Ways>;
  actor(ways: Ways | undefined): Promise<Actor>;
}

/** Whether the reaper has any business with a taskset, going by the database alone. */
export function isOverdue({ status, ending, attended, progressAt }: Taskset, expiryMs: number, now: number): boolean {
  return isActive(status) && (ending ? !attended : now - Date.parse(progressAt) > expiryMs);
}

/**
 * Ends an overdue taskset, unless AWS shows that it is getting on after all, or a worker gets further meanwhile. Gives
 * whether it did. If AWS cannot be asked, it throws and leaves the taskset as it is.
 */
export async function reap(reaper: Reaper, taskset: Taskset): Promise<boolean> {
  const { name, store, expiryMs } = reaper;
  const { id } = taskset;
  const reaching = reaper.reach();
  const ways = await reaching.catch((error: unknown) => {
    if (!hasTrouble(error, "not-found")) throw error;
    return undefined;
  });
  if (!taskset.ending) {
    const progressAt = Math.max(
      Date.parse(taskset.progressAt),
      ...(ways ? await progressInAws(store, taskset, ways) : []),
    );
    const stalledMs = store.clock.now() - progressAt;
    if (stalledMs <= expiryMs) return store.noteProgress(id, progressAt).then(() => false);
    const detail = `It had made no progress for ${prettyMs(stalledMs, { verbose: true, unitCount: 2 })}.`;
    const by = await reaper.actor(ways);
    if (!(await store.beginEnding(id, name, { action: "reaped", by, detail }, progressAt))) return false;
  }
  const left = await holding(store.claim(id, name), (lease) => windDown(store, lease, () => reaching));
  return left !== undefined;
}

async function progressInAws(store: Store, taskset: Taskset, ways: Ways): Promise<number[]> {
  const running = (await store.tasks(taskset.id)).filter(({ status }) => status === "running" || status === "paused");
  const times = running.map(async (task) => {
    try {
      const stalled = await stalledTask(store, taskset, task, ways);
      return (await operationNamed(task.step.operation).lastProgress(stalled)) ?? [];
    } catch (error) {
      unlessUnwritable(error);
      // What can never be read must not keep the cluster locked for ever.
      if (hasTrouble(error, "transient", "credentials")) throw error;
      return [];
    }
  });
  return (await Promise.all(times)).flat().map((time) => Math.min(time, store.clock.now()));
}
