import { randomUUID } from "node:crypto";
import { DaytwoError } from "../model/errors.ts";
import { waivers } from "../model/finding.ts";
import { isActive, isMoving, type Taskset } from "../model/taskset.ts";
import { advance } from "../tasksets/advance.ts";
import { type RunOptions, runInProcess, TICK_MS } from "../tasksets/run-in-process.ts";
import { mayNeedUndoing, undoCancelled } from "../tasksets/undo.ts";
import type { Worker } from "../tasksets/worker.ts";
import type { ClusterName, Context } from "./context.ts";
import { gateFor } from "./gate.ts";

export type { RunOptions };

/** How long a watcher gives a new taskset's own process to begin. */
const START_GRACE_MS = 10_000;

/** The taskset of an id as it is stored or, with none, the newest. */
async function find(context: Context, id: string | undefined): Promise<Taskset> {
  const [taskset] = await (await context.store()).list({ id, limit: 1 });
  if (taskset) return taskset;
  if (id === undefined) throw new DaytwoError("There are no tasksets yet. `daytwo apply` starts one.");
  throw new DaytwoError(`There is no taskset ${id}. \`daytwo taskset list\` shows those in this DAYTWO_HOME.`);
}

/** A taskset's cluster, with the identity that it was planned with. */
async function clusterOf(context: Context, { id, cluster }: Taskset): Promise<ClusterName> {
  return { ...cluster, signIn: await (await context.store()).signInOf(id) };
}

async function workerFor(context: Context, taskset: Taskset): Promise<Worker> {
  const cluster = await clusterOf(context, taskset);
  const { aws, kube } = await context.reach(cluster);
  return { name: randomUUID(), store: await context.store(), aws, kube, gate: gateFor(context, cluster) };
}

/** Brings up to date the tasksets that were left for AWS to finish. That takes only reads. */
export async function catchUp(context: Context, filter: { id?: string; activeOn?: string }): Promise<void> {
  const store = await context.store();
  for (const taskset of await store.list({ ...filter, detached: true })) {
    // Whoever cannot reach the cluster still gets to see what is stored.
    const worker = await workerFor(context, taskset).catch((error: unknown) => {
      if (!(error instanceof DaytwoError)) throw error;
    });
    if (!worker) continue;
    await advance(worker, taskset.id);
    await store.release(taskset.id, worker.name);
  }
}

export async function listTasksets(context: Context): Promise<Taskset[]> {
  await catchUp(context, {});
  return (await context.store()).list();
}

export async function showTaskset(context: Context, id?: string): Promise<Taskset> {
  const found = await find(context, id);
  await catchUp(context, { id: found.id });
  return find(context, found.id);
}

/** Works on a taskset, new, interrupted or paused, until it pauses or ends. */
export async function runTaskset(
  context: Context,
  id: string | undefined,
  options: RunOptions & { readonly accept?: readonly string[] } = {},
): Promise<Taskset> {
  const taskset = await find(context, id);
  if (!isActive(taskset.status)) return taskset;
  const worker = await workerFor(context, taskset);
  const accepted = new Set([...taskset.accepted, ...waivers(options.accept ?? [], taskset.findings)]);
  await worker.store.unpause(taskset.id, [...accepted]);
  await runInProcess(worker, taskset.id, options);
  return find(context, taskset.id);
}

/** Follows a taskset without changing the cluster, until it pauses or ends, or nobody is working on it. */
export async function watchTaskset(
  context: Context,
  id: string | undefined,
  options: RunOptions = {},
): Promise<Taskset> {
  const { clock } = await context.store();
  let taskset = await find(context, id);
  if (taskset.detached && isMoving(taskset.status)) {
    const worker = await workerFor(context, taskset);
    await runInProcess(worker, taskset.id, options);
    return find(context, taskset.id);
  }
  for (;;) {
    options.onProgress?.(taskset);
    const starting = taskset.status === "pending" && clock.now() - Date.parse(taskset.createdAt) < START_GRACE_MS;
    if (!isMoving(taskset.status) || !(taskset.attended || starting) || options.signal?.aborted) return taskset;
    await clock.sleep(TICK_MS / 4);
    taskset = await find(context, taskset.id);
  }
}

export async function cancelTaskset(context: Context, id?: string): Promise<Taskset> {
  const found = await find(context, id);
  const store = await context.store();
  const mayHaveCordons = found.status === "failed" && (await mayNeedUndoing(store, found));
  if (!isActive(found.status) && found.status !== "cancelled" && !mayHaveCordons) {
    throw new DaytwoError(`Taskset ${found.id} has ${found.status} already, so there is nothing to cancel.`);
  }
  await store.cancel(found.id);
  await undoCancelled(store, found, async () => context.reach(await clusterOf(context, found)));
  return find(context, found.id);
}
