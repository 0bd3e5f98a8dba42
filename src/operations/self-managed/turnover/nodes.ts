import { terminateInstance } from "../../../aws/scaling-groups.ts";
import { cordon, isCordonedFor, isMarked, keepFromAutoscaler, nameOf, uncordon } from "../../../kube/cordon.ts";
import { podsOn } from "../../../kube/eviction.ts";
import { hasTrouble } from "../../../model/trouble.ts";
import { removing } from "../../draining/condemning.ts";
import { uncordonAll } from "../../draining/group-nodes.ts";
import type { Reach } from "../../framework/task.ts";
import type { OnGroup } from "../scaling-group.ts";
import type { Machine } from "./state.ts";

/** It names no taskset, since whichever carries a roll on takes over its cordons. */
export const markOf = ({ target }: Reach): string => `roll/${target}`;

export const isGoing = (reach: Reach, { node }: Machine): boolean => !!node && isMarked(node, markOf(reach));

/** Leaves the roll's cordon on `going` and on no other node. `held` is whether Cluster Autoscaler may take none away. */
export async function markNodes(
  on: OnGroup,
  machines: readonly Machine[],
  going: readonly Machine[],
  held: boolean,
): Promise<void> {
  const mark = markOf(on);
  for (const machine of machines) {
    const { node } = machine;
    if (!node) continue;
    if (going.includes(machine) ? !isCordonedFor(node, mark) : isMarked(node, mark)) {
      await on.beforeChange();
      await (going.includes(machine) ? cordon : uncordon)(on.kube, node, mark);
    }
    await keepFromAutoscaler(on.kube, node, held);
  }
}

/** Leaves none of a roll's marks on the nodes. */
export async function freeNodes(on: Reach, machines: readonly Machine[]): Promise<void> {
  const nodes = machines.flatMap(({ node }) => node ?? []);
  await uncordonAll(on, nodes, markOf(on));
  for (const node of nodes) await keepFromAutoscaler(on.kube, node, false);
}

export const podsOf = ({ kube }: Reach, { node }: Machine): ReturnType<typeof podsOn> =>
  node ? podsOn(kube, nameOf(node)) : Promise.resolve([]);

/** Protection from scale-in does not hold against this call. False if it has to wait, as while it is still being launched. */
export async function terminate(on: OnGroup, { id, node }: Machine, decrement: boolean): Promise<boolean> {
  await on.beforeChange();
  try {
    await removing(on, node ? [node] : [], ({ aws }) => terminateInstance(aws, id, decrement));
    return true;
  } catch (error) {
    if (hasTrouble(error, "busy")) return false;
    throw error;
  }
}
