import type { Nodegroup } from "@aws-sdk/client-eks";
import type { V1Node } from "@kubernetes/client-node";
import { scalingGroupOf } from "../../aws/scaling-groups.ts";
import { cordon, isCordonedFor, isMarked, listNodes, uncordon } from "../../kube/cordon.ts";
import { holdDrainLease, releaseDrainLease } from "../../kube/drain-lease.ts";
import { instanceIdOf } from "../../model/instance-id.ts";
import { hasTrouble, unlessMissing } from "../../model/trouble.ts";
import { describeGroup } from "../framework/group-state.ts";
import { failed, type Memo, type Move, type Reach, type TaskContext, waiting } from "../framework/task.ts";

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

/** A failure if the group that has the name now is not the one that was planned for. */
export function unlessMadeAnew(group: Nodegroup | undefined, createdAt: string | undefined): Move | undefined {
  if (!group || group.createdAt?.toISOString() === createdAt) return undefined;
  return failed(
    `The node group ${group.nodegroupName} has been made anew since the plan, and is left alone. Plan again.`,
  );
}

/** Takes or keeps the cluster's turn to drain. Gives a move only if it has to wait for that. */
export async function takeTurn({
  kube,
  taskset,
  memo,
  now,
  remember,
}: TaskContext<unknown, Memo>): Promise<Move | undefined> {
  await remember(memo);
  const other = await holdDrainLease(kube, taskset, now);
  return other ? waiting(`waiting, since the taskset ${other} of another machine is draining this cluster`) : undefined;
}

export async function cordonAll(context: TaskContext<unknown, Memo>, nodes: readonly V1Node[]): Promise<void> {
  for (const node of nodes.filter((each) => !isCordonedFor(each, markOf(context)))) {
    await context.remember(context.memo);
    await cordon(context.kube, node, markOf(context));
  }
}

const MAX_ATTEMPTS = 3;

/** Lifts this taskset's cordons from the group's nodes, but for those that are being terminated, and ends its turn. */
export async function giveBackNodes(context: Reach, attempt = 1): Promise<void> {
  try {
    for (const { node } of await machinesOf(context)) {
      if (node && isMarked(node, markOf(context))) await uncordon(context.kube, node, markOf(context));
    }
    await releaseDrainLease(context.kube, context.taskset);
  } catch (error) {
    if (attempt === MAX_ATTEMPTS || !hasTrouble(error, "busy", "transient")) throw error;
    await giveBackNodes(context, attempt + 1);
  }
}
