import type { V1Node } from "@kubernetes/client-node";
import { scalingGroupOf } from "../../aws/scaling-groups.ts";
import { cordon, isCordonedFor, isMarked, listNodes, uncordon } from "../../kube/cordon.ts";
import { holdDrainLease, releaseDrainLease } from "../../kube/drain-lease.ts";
import { instanceIdOf } from "../../model/instance-id.ts";
import { hasTrouble, unlessMissing } from "../../model/trouble.ts";
import { describeGroup } from "../framework/group-state.ts";
import { type Memo, type Move, type Reach, type TaskContext, waiting } from "../framework/task.ts";

/** A running instance, with its node unless it has not joined. */
export interface Machine {
  readonly id: string;
  readonly node?: V1Node;
}

export const markOf = ({ taskset, target }: Reach): string => `${taskset}/${target}`;

/** A group with no instances is known without asking Kubernetes. */
export async function machinesOf(context: Reach): Promise<Machine[]> {
  const group = await unlessMissing(describeGroup(context));
  const { instances = [] } = (await scalingGroupOf(context.aws, group)) ?? {};
  const nodes = instances.length > 0 ? await listNodes(context.kube) : [];
  const byInstance = new Map(nodes.map((node) => [instanceIdOf(node.spec?.providerID), node]));
  return instances.map(({ id }) => ({ id, node: byInstance.get(id) }));
}

/** Takes the cluster's turn to drain, and cordons these nodes. Gives a move only if it has to wait for its turn. */
export async function takeNodes(
  context: TaskContext<unknown, Memo>,
  nodes: readonly V1Node[],
): Promise<Move | undefined> {
  const { kube, taskset, memo, now, remember } = context;
  await remember(memo);
  const other = await holdDrainLease(kube, taskset, now);
  if (other) return waiting(`waiting, since the taskset ${other} of another machine is draining this cluster`);
  for (const node of nodes.filter((each) => !isCordonedFor(each, markOf(context)))) {
    await remember(memo);
    await cordon(kube, node, markOf(context));
  }
  return undefined;
}

const MAX_ATTEMPTS = 3;

/** Lifts this taskset's cordons from the group's nodes, but for those that are being terminated, and ends its turn. */
export async function giveBackNodes(context: Reach, attempt = 1): Promise<void> {
  try {
    for (const { node } of await machinesOf(context)) {
      if (node && isMarked(node, markOf(context))) await uncordon(context.kube, node);
    }
    await releaseDrainLease(context.kube, context.taskset);
  } catch (error) {
    if (attempt === MAX_ATTEMPTS || !hasTrouble(error, "busy", "transient")) throw error;
    await giveBackNodes(context, attempt + 1);
  }
}
