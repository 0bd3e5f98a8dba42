import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Nodegroup } from "@aws-sdk/client-eks";
import type { V1Node } from "@kubernetes/client-node";
import { z } from "zod";
import { describeScalingGroup, instancesOf, scalingGroupOf } from "../../aws/scaling-groups.ts";
import type { Kube } from "../../kube/client.ts";
import {
  cordon,
  hasOwnCordon,
  isCondemned,
  isCordonedFor,
  isMarked,
  listNodes,
  markOn,
  nameOf,
  remark,
  uncordon,
} from "../../kube/cordon.ts";
import { instanceIdOf } from "../../model/instance-id.ts";
import type { LiveNodeGroup } from "../../model/live.ts";
import { BRIDGE_TAG } from "../../model/ownership.ts";
import { hasTrouble, unlessMissing } from "../../model/trouble.ts";
import { some } from "../../model/words.ts";
import { describeGroup } from "../framework/group-state.ts";
import { type Changer, failed, type Move, type Reach } from "../framework/task.ts";
import { endTurn } from "./turn.ts";

/** The part of a step's input that says which group it is for. EKS knows a managed one by the step's target. */
export const whichGroupSchema = z.object({
  /** Only of a self-managed group. */
  scalingGroupName: z.string().optional(),
  createdAt: z.string().optional(),
});
export type WhichGroup = z.infer<typeof whichGroupSchema>;

export const whichGroup = (group: LiveNodeGroup): WhichGroup => ({
  scalingGroupName: group.kind === "self-managed" ? group.scalingGroupName : undefined,
  createdAt: group.createdAt,
});

export type GroupReach = Reach & { readonly input: WhichGroup };

/** A running instance, with its node unless it has not joined. */
export interface Machine {
  readonly id: string;
  readonly zone: string;
  readonly node?: V1Node;
}

export const markOf = ({ taskset, target }: Reach): string => `${taskset}/${target}`;

export async function machinesOf(context: GroupReach): Promise<Machine[]> {
  const { aws, input } = context;
  const instances = input.scalingGroupName
    ? instancesOf(await describeScalingGroup(aws, input.scalingGroupName))
    : ((await scalingGroupOf(aws, await unlessMissing(describeGroup(context))))?.instances ?? []);
  return withNodes(context.kube, instances);
}

/** A group with no instances is known without asking Kubernetes. */
export async function withNodes<T extends Omit<Machine, "node">>(
  kube: Kube,
  instances: readonly T[],
): Promise<(T & Machine)[]> {
  const nodes = instances.length > 0 ? await listNodes(kube) : [];
  const byInstance = new Map(nodes.map((node) => [instanceIdOf(node.spec?.providerID), node]));
  return instances.map((instance) => ({ ...instance, node: byInstance.get(instance.id) }));
}

/** A failure if the group that has the name now is not the one that was planned for. */
export function unlessMadeAnew(
  group: Nodegroup | AutoScalingGroup | undefined,
  createdAt: string | undefined,
): Move | undefined {
  if (!group) return undefined;
  const [name, at] =
    "CreatedTime" in group ? [group.AutoScalingGroupName, group.CreatedTime] : [group.nodegroupName, group.createdAt];
  // A bridge may not have existed when it was planned to go, and is known by its tag.
  const isBridge = !createdAt && "tags" in group && !!group.tags?.[BRIDGE_TAG];
  if (isBridge || at?.toISOString() === createdAt) return undefined;
  return failed(`The node group ${name} has been made anew since the plan, and is left alone. Plan again.`);
}

export const nodesOf = async (context: GroupReach): Promise<V1Node[]> =>
  (await machinesOf(context)).flatMap(({ node }) => node ?? []);

export const isLeftByAnother = (node: V1Node, mark: string): boolean => (markOn(node) ?? mark) !== mark;

/** The group's machines, for whoever has the turn. Those that a taskset which has lost it has marked become its own. */
export async function takeOverMachines(context: GroupReach): Promise<Machine[]> {
  const machines = await machinesOf(context);
  const left = machines.flatMap(({ node }) => (node && isLeftByAnother(node, markOf(context)) ? node : []));
  for (const node of left) await remark(context.kube, node, markOf(context));
  return left.length > 0 ? machinesOf(context) : machines;
}

/** For whoever has the turn, and wants none of the cordons that other tasksets have left, but for those marked `own`. */
export async function liftLeftCordons(context: GroupReach, own = markOf(context)): Promise<void> {
  for (const node of (await nodesOf(context)).filter((each) => isLeftByAnother(each, own))) {
    await uncordon(context.kube, node, markOn(node) ?? "");
  }
}

export async function cordonAll(context: Changer, nodes: readonly V1Node[]): Promise<void> {
  for (const node of nodes.filter((each) => !isCordonedFor(each, markOf(context)))) {
    await context.remember(context.memo);
    await cordon(context.kube, node, markOf(context));
  }
}

const MAX_ATTEMPTS = 3;

/** Undoing is not called again as a task is, so it tries again itself when a call does not get through. */
export async function persistently<T>(work: () => Promise<T>, attempt = 1): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (attempt === MAX_ATTEMPTS || !hasTrouble(error, "busy", "transient")) throw error;
    return persistently(work, attempt + 1);
  }
}

/** Lifts this taskset's cordons from the group's nodes, but for those that are being terminated, and ends its turn. */
export const giveBackNodes = (context: GroupReach): Promise<void> =>
  persistently(async () => {
    await uncordonAll(context, await nodesOf(context), markOf(context));
    await endTurn(context);
  });

/** Takes a mark off those of the nodes that have it, with any cordon that came with it. */
export async function uncordonAll({ kube, report }: Reach, nodes: readonly V1Node[], mark: string): Promise<void> {
  const lifted: string[] = [];
  const marked = nodes.filter((each) => isMarked(each, mark));
  try {
    // One that has to wait keeps no other cordoned.
    for (const node of marked.sort((a, b) => Number(isCondemned(kube, a)) - Number(isCondemned(kube, b)))) {
      await uncordon(kube, node, mark);
      if (hasOwnCordon(node, mark)) lifted.push(nameOf(node));
    }
  } finally {
    if (lifted.length > 0) report?.(`Uncordoned ${some(lifted, 10)}.`);
  }
}
