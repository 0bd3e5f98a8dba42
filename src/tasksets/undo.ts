import { DaytwoError } from "../model/errors.ts";
import { groupBy } from "../model/maps.ts";
import type { Taskset } from "../model/taskset.ts";
import type { Reach } from "../operations/framework/task.ts";
import { operationNamed } from "../operations/index.ts";
import type { StoredTask } from "./rows.ts";
import type { Store } from "./store.ts";

type Ways = () => Promise<Pick<Reach, "aws" | "kube">>;

/** Of a group's tasks, the first that has not ended well, if the group's drain has begun and its nodes are not yet going. */
function unfinished(tasks: readonly StoredTask[]): StoredTask | undefined {
  const cordoning = tasks.filter(({ step }) => operationNamed(step.operation).undo);
  const begun = cordoning.some(({ step, started_at }) => step.disruptive && started_at !== null);
  const task = cordoning.find(({ status }) => status !== "succeeded");
  const nodesAreGoing = task?.step.operation === "nodegroup.delete" && task.status !== "failed" && task.memo.inAws;
  return begun && !nodesAreGoing ? task : undefined;
}

/** Gives back the nodes that a taskset has cordoned in one group. If it cannot, it says what is left to do. */
export async function undoGroup(
  tasks: readonly StoredTask[],
  taskset: Pick<Taskset, "id" | "cluster">,
  ways: Ways,
): Promise<string | undefined> {
  const { operation, target } = unfinished(tasks)?.step ?? {};
  if (!operation || !target) return undefined;
  try {
    await operationNamed(operation).undo?.({
      ...(await ways()),
      cluster: taskset.cluster,
      taskset: taskset.id,
      target,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof DaytwoError)) throw error;
    return `Nodes of ${target} may still be cordoned; \`daytwo taskset cancel ${taskset.id}\` tries again to give them back. ${error.message}`;
  }
}

export async function undoCancelled(store: Store, taskset: Taskset, ways: Ways): Promise<void> {
  const groups = groupBy(await store.tasks(taskset.id), ({ step }) => step.target);
  const left = await Promise.all([...groups.values()].map((tasks) => undoGroup(tasks, taskset, ways)));
  const message = left.filter(Boolean).join(" ");
  if (message) {
    throw new DaytwoError(`Taskset ${taskset.id} no longer holds the cluster. ${message}`, "failed", {
      taskset: taskset.id,
    });
  }
}
