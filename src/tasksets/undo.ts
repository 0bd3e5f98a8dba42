import { DaytwoError } from "../model/errors.ts";
import { groupBy } from "../model/maps.ts";
import type { Taskset } from "../model/taskset.ts";
import type { Reach } from "../operations/framework/task.ts";
import { operationNamed } from "../operations/index.ts";
import type { StoredTask } from "./rows.ts";
import type { Store } from "./store.ts";

type Ways = () => Promise<Pick<Reach, "aws" | "kube">>;

/** Of a group's tasks, the first that has not ended well, if its nodes have been disturbed and are not yet going. */
function unfinished(tasks: readonly StoredTask[]): StoredTask | undefined {
  const cordoning = tasks.filter(({ step }) => operationNamed(step.operation).undoOf(step));
  const begun = cordoning.some(({ step, started_at }) => step.disruptive && started_at !== null);
  const task = cordoning.find(({ status }) => status !== "succeeded");
  const nodesAreGoing = task && !task.step.reversible && task.status !== "failed" && task.memo.inAws;
  return begun && !nodesAreGoing ? task : undefined;
}

/** Gives back the nodes that a taskset has cordoned in one group. If it cannot, it says what is left to do. */
export async function undoGroup(
  store: Store,
  tasks: readonly StoredTask[],
  taskset: Pick<Taskset, "id" | "cluster">,
  ways: Ways,
): Promise<string | undefined> {
  const task = unfinished(tasks);
  if (!task) return undefined;
  const { operation, target } = task.step;
  try {
    const left = await operationNamed(operation).undoOf(task.step)?.({
      ...(await ways()),
      cluster: taskset.cluster,
      taskset: taskset.id,
      target,
      input: await store.inputOf(task),
    });
    return left ?? undefined;
  } catch (error) {
    if (!(error instanceof DaytwoError)) throw error;
    return `Nodes of ${target} may still be cordoned; \`daytwo taskset cancel ${taskset.id}\` tries again to give them back. ${error.message}`;
  }
}

const byGroup = async (store: Store, { id }: Taskset): Promise<StoredTask[][]> => [
  ...groupBy(await store.tasks(id), ({ step }) => step.target).values(),
];

export const mayNeedUndoing = async (store: Store, taskset: Taskset): Promise<boolean> =>
  (await byGroup(store, taskset)).some(unfinished);

export async function undoCancelled(store: Store, taskset: Taskset, ways: Ways): Promise<void> {
  const groups = await byGroup(store, taskset);
  const left = await Promise.all(groups.map((tasks) => undoGroup(store, tasks, taskset, ways)));
  const message = left.filter(Boolean).join(" ");
  if (message) {
    throw new DaytwoError(`Taskset ${taskset.id} no longer holds the cluster. ${message}`, "failed", {
      taskset: taskset.id,
    });
  }
}
