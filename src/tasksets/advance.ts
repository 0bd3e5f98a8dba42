import { isActive } from "../model/taskset.ts";
import type { Move } from "../operations/framework/task.ts";
import { LEASE_MS, type Lease, LeaseLost } from "./lease.ts";
import { moveTask } from "./move-task.ts";
import type { StoredTask } from "./rows.ts";
import type { Worker } from "./worker.ts";

/**
 * Looks at a taskset and at AWS, and makes the next moves. It is safe to call at any time, from any process, twice.
 * Gives the time at which there is more to do, or undefined if that is not up to this worker.
 */
export async function advance(worker: Worker, id: string): Promise<number | undefined> {
  const { name, store } = worker;
  const lease = await store.claim(id, name);
  if (!lease) return undefined;
  // A call to AWS can outlast the lease. If renewing fails, so will the next write, which is where it matters.
  const heartbeat = setInterval(() => lease.write().catch(() => undefined), LEASE_MS / 3).unref();
  try {
    const now = store.clock.now();
    const ready = startable(await store.tasks(id));
    if (ready.length > 0) {
      await lease.write(ready.map((task) => [task.id, { status: "running", started_at: now, moved_at: now }]));
    }

    // A paused task in a running taskset means that its worker died between the two writes. It will pause again.
    const due = (await store.tasks(id)).filter(
      ({ status, due_at }) => status === "paused" || (status === "running" && due_at <= now),
    );
    const results = await Promise.allSettled(due.map((task) => moveTask(worker, lease, task)));
    const moves = results.map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value;
    });
    return await conclude(lease, await store.tasks(id), moves, store.clock.now());
  } catch (error) {
    if (error instanceof LeaseLost) return undefined;
    throw error;
  } finally {
    clearInterval(heartbeat);
  }
}

/** After a failure, what does not depend on it still finishes, but nothing more is disturbed. */
function startable(tasks: readonly StoredTask[]): StoredTask[] {
  const done = new Set(tasks.filter(({ status }) => status === "succeeded").map(({ id }) => id));
  const anyFailed = tasks.some(({ status }) => status === "failed");
  return tasks.filter(
    ({ status, step }) =>
      status === "pending" && step.after.every((id) => done.has(id)) && !(anyFailed && step.disruptive),
  );
}

/** The one place where a worker pauses or ends a taskset. */
async function conclude(
  lease: Lease,
  tasks: readonly StoredTask[],
  moves: readonly Move[],
  now: number,
): Promise<number | undefined> {
  const unheld = { worker: null, lease_until: 0, fence: lease.taskset.fence + 1 };
  const pauses = moves.filter((move) => move.status === "paused");
  if (pauses.length > 0) {
    const reason = [...new Set(pauses.map((move) => move.reason))].join(" ");
    const findings = JSON.stringify(pauses.flatMap((move) => move.findings));
    await lease.write([], { ...unheld, status: "paused", reason, findings });
    return undefined;
  }
  if (startable(tasks).length > 0) return now;
  const running = tasks.filter(({ status }) => status === "running");
  if (running.length > 0) return Math.min(...running.map(({ due_at }) => due_at));

  const skipped = tasks.filter(({ status }) => isActive(status)).map(({ id }) => [id, { status: "skipped" }] as const);
  const status = tasks.every((task) => task.status === "succeeded") ? "succeeded" : "failed";
  await lease.write(skipped, { ...unheld, status, finished_at: now });
  return undefined;
}
