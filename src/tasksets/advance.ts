import { isActive } from "../model/taskset.ts";
import type { Move } from "../operations/framework/task.ts";
import { holding, type Lease, UNHELD } from "./lease.ts";
import { moveTask } from "./move-task.ts";
import { hasFailed, type StoredTask } from "./rows.ts";
import { pauseReason } from "./setbacks.ts";
import { windDown } from "./wind-down.ts";
import type { Worker } from "./worker.ts";

/** Once a move has taken this long, the other tasks no longer wait for it. */
const SLOW_MOVE_MS = 1000;

/**
 * Looks at a taskset and at AWS, and makes the next moves. It is safe to call at any time, from any process, twice.
 * Gives the time at which there is more to do, or undefined if that is not up to this worker. `meanwhile` is called
 * now and then while a move is slow.
 */
export function advance(worker: Worker, id: string, meanwhile?: () => Promise<unknown>): Promise<number | undefined> {
  const { name, store } = worker;
  return holding(store.claim(id, name), async (lease) => {
    if (lease.taskset.ending) return void (await windDown(store, lease, async () => worker));
    const moves = await moveTasks(worker, lease, meanwhile);
    return conclude(lease, await store.tasks(id), moves, store.clock.now());
  });
}

/** A helm run or a call that hangs may take minutes, in which another task's drain would lose its Lease. */
async function moveTasks(worker: Worker, lease: Lease, meanwhile?: () => Promise<unknown>): Promise<Move[]> {
  const moving = new Map<string, Promise<unknown>>();
  const moves: Move[] = [];
  const errors: unknown[] = [];
  const startDue = async (): Promise<void> => {
    if (errors.length > 0 || moves.some(({ status }) => status === "paused")) return;
    // A row that is read during its task's move may be out of date by the time that it is looked at.
    const busy = new Set(moving.keys());
    for (const task of (await dueTasks(worker, lease)).filter(({ id }) => !busy.has(id))) {
      const moved = moveTask(worker, lease, task).then(
        (move) => moves.push(move),
        (error: unknown) => errors.push(error),
      );
      moving.set(
        task.id,
        moved.finally(() => moving.delete(task.id)),
      );
    }
  };

  let wake: (isSlow: true) => void;
  const ticks = setInterval(() => wake?.(true), SLOW_MOVE_MS).unref();
  const isSlow = (): Promise<boolean> =>
    new Promise((resolve) => {
      wake = resolve;
      void Promise.all(moving.values()).then(() => resolve(false));
    });
  await startDue().catch((error: unknown) => errors.push(error));
  while (await isSlow()) {
    await startDue()
      .then(meanwhile)
      .catch((error: unknown) => errors.push(error));
  }
  clearInterval(ticks);
  if (errors.length > 0) throw errors[0];
  return moves;
}

async function dueTasks({ store }: Worker, lease: Lease): Promise<StoredTask[]> {
  const { id } = lease.taskset;
  const now = store.clock.now();
  let tasks = await store.tasks(id);
  const ready = startable(tasks);
  if (ready.length > 0) {
    await lease.write(ready.map((task) => [task.id, { status: "running", started_at: now, moved_at: now }]));
    tasks = await store.tasks(id);
  }
  // A paused task in a running taskset means that its worker died between the two writes. It will pause again.
  return tasks.filter(({ status, due_at }) => status === "paused" || (status === "running" && due_at <= now));
}

/** After a failure, what does not depend on it still finishes, but nothing more is disturbed. */
function startable(tasks: readonly StoredTask[]): StoredTask[] {
  const done = new Set(tasks.filter(({ status }) => status === "succeeded").map(({ id }) => id));
  const anyFailed = tasks.some(hasFailed);
  return tasks.filter(
    ({ status, step }) =>
      status === "pending" && step.after.every((id) => done.has(id)) && !(anyFailed && step.disruptive),
  );
}

type Pause = Pick<Move & { status: "paused" }, "reason" | "findings">;

/** The one place where a taskset is paused. */
export async function pause(lease: Lease, tasks: readonly StoredTask[], pauses: readonly Pause[]): Promise<void> {
  const reasons = pauses.map((each) => each.reason);
  const reason = pauseReason(reasons, tasks);
  const findings = JSON.stringify(pauses.flatMap((each) => each.findings));
  await lease.write([], { ...UNHELD, status: "paused", reason, findings }, { action: "paused", detail: reason });
}

/** Pauses a taskset, ends one that has run its course, or says when it has more to do. */
async function conclude(
  lease: Lease,
  tasks: readonly StoredTask[],
  moves: readonly Move[],
  now: number,
): Promise<number | undefined> {
  const pauses = moves.filter((move) => move.status === "paused");
  if (pauses.length > 0) {
    await pause(lease, tasks, pauses);
    return undefined;
  }
  if (startable(tasks).length > 0) return now;
  const running = tasks.filter(({ status }) => status === "running");
  if (running.length > 0) return Math.min(...running.map(({ due_at }) => due_at));

  const skipped = tasks.filter(({ status }) => isActive(status)).map(({ id }) => [id, { status: "skipped" }] as const);
  await lease.finish(tasks.every((task) => task.status === "succeeded") ? "succeeded" : "failed", skipped);
  return undefined;
}
