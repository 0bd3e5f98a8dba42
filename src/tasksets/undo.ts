import { messageOf } from "../model/errors.ts";
import { groupBy } from "../model/maps.ts";
import type { Step } from "../model/plan.ts";
import type { Taskset } from "../model/taskset.ts";
import { hasTrouble, type ServiceError, unlessMissing } from "../model/trouble.ts";
import type { Reach } from "../operations/framework/task.ts";
import { operationNamed } from "../operations/index.ts";
import { unlessUnwritable } from "./lease.ts";
import type { StoredTask } from "./rows.ts";
import type { Store } from "./store.ts";

type Ways = () => Promise<Pick<Reach, "aws" | "kube">>;

/** Of a group's tasks, the first that has not ended well, if its nodes have been disturbed and are not yet going. */
function unfinished(tasks: readonly StoredTask[]): StoredTask | undefined {
  const cordoning = tasks.filter(({ step }) => operationNamed(step.operation).undoOf(step));
  const begun = cordoning.some(({ step, started_at }) => (step.disruptive || step.needsWorker) && started_at !== null);
  const task = cordoning.find(({ status }) => status !== "succeeded");
  const nodesAreGoing = task && !task.step.reversible && task.status !== "failed" && task.memo.inAws;
  return begun && !nodesAreGoing ? task : undefined;
}

export interface Undone {
  readonly task: StoredTask;
  readonly did: readonly string[];
  /** What could not be put back, with what to do about it. */
  readonly left?: string;
  /** What kept it from that, if it passes with time or with new credentials. */
  readonly setback?: ServiceError;
}

/** Gives back the nodes that a taskset has cordoned in one group, if there may be any. */
export async function undoGroup(
  store: Store,
  tasks: readonly StoredTask[],
  taskset: Pick<Taskset, "id" | "cluster">,
  ways: Ways,
): Promise<Undone | undefined> {
  const task = unfinished(tasks);
  if (!task) return undefined;
  const { operation, target } = task.step;
  const did: string[] = [];
  try {
    // A cluster that is gone has no nodes.
    const reached = await unlessMissing(ways());
    if (!reached) return undefined;
    const left = await operationNamed(operation).undoOf(task.step)?.({
      aws: reached.aws,
      kube: reached.kube,
      cluster: taskset.cluster,
      taskset: taskset.id,
      target,
      input: await store.inputOf(task),
      report: (deed) => did.push(deed),
    });
    return { task, did, left: left ?? undefined };
  } catch (error) {
    unlessUnwritable(error);
    // A blueprint's Lease runs out by itself.
    if (!operation.startsWith("nodegroup.")) return undefined;
    const left = `Nodes of ${target} may still be cordoned; \`daytwo taskset cancel ${taskset.id}\` tries again to give them back. ${messageOf(error)}`;
    return { task, did, left, setback: hasTrouble(error, "transient", "busy", "credentials") ? error : undefined };
  }
}

/** A group may have its cluster's name. */
export const resourceOf = ({ operation, target }: Step): string => `${operation.split(".")[0]}/${target}`;

const byGroup = async (store: Store, id: string): Promise<StoredTask[][]> => [
  ...groupBy(await store.tasks(id), ({ step }) => resourceOf(step)).values(),
];

export const mayNeedUndoing = async (store: Store, { id }: Taskset): Promise<boolean> =>
  (await byGroup(store, id)).some(unfinished);

export async function undoGroups(
  store: Store,
  taskset: Pick<Taskset, "id" | "cluster">,
  ways: Ways,
): Promise<Undone[]> {
  const groups = await byGroup(store, taskset.id);
  const undone = await Promise.all(groups.map((tasks) => undoGroup(store, tasks, taskset, ways)));
  return undone.filter((each) => each !== undefined);
}
