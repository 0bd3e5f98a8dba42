import { isActive } from "../model/taskset.ts";
import type { Lease } from "./lease.ts";
import { reapTask } from "./reap-task.ts";
import { clusterOf, type StoredTask } from "./rows.ts";
import type { Store } from "./store.ts";
import { type Undone, undoGroups } from "./undo.ts";
import { fenced, type Ways } from "./worker.ts";

/**
 * Ends a taskset that is being cancelled or reaped: settles each task, gives the nodes back, and only then frees the
 * cluster. Whatever cannot be reached is noted, and does not keep it from ending. Gives what is left to do by hand.
 */
export async function windDown(store: Store, lease: Lease, reach: () => Promise<Ways>): Promise<string[]> {
  const { id, ending } = lease.taskset;
  const ways = async (): Promise<Ways> => fenced(await reach(), lease);
  const settle = async (task: StoredTask): Promise<void> => {
    if (task.status === "pending") return lease.write([[task.id, { status: "skipped" }]]);
    if (ending === "reaped") return reapTask(store, lease, task, ways);
    const detail = `${task.memo.inAws ?? "anything that AWS had accepted"} was not stopped`;
    await lease.write([[task.id, { status: "cancelled", detail, finished_at: store.clock.now() }]]);
  };
  for (const task of await store.tasks(id)) if (isActive(task.status)) await settle(task);

  const undone = await undoGroups(store, { id, cluster: clusterOf(lease.taskset) }, ways);
  const records = ending === "reaped" ? undone.flatMap(withUndone) : [];
  const allSucceeded = (await store.tasks(id)).every(({ status }) => status === "succeeded");
  await lease.finish(allSucceeded ? "succeeded" : (ending ?? "failed"), records);
  return undone.flatMap(({ left }) => left ?? []);
}

function withUndone({ task, did, left }: Undone): [id: string, changes: { reaping: string }][] {
  if (did.length === 0 && !left) return [];
  const record = task.reaping ?? { found: "It had no more work under way.", did: [], inAws: null };
  return [[task.id, { reaping: JSON.stringify({ ...record, did: [...record.did, ...did], left }) }]];
}
