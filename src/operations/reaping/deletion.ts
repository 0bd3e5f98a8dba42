import { readStack } from "../../aws/stacks.ts";
import type { Stack } from "../../model/belongings.ts";
import { plural, some } from "../../model/words.ts";
import { type GroupReach, giveBackNodes } from "../draining/group-nodes.ts";
import { endTurn, tryToEndTurn } from "../draining/turn.ts";
import { changer, type ReapContext, type Reaping } from "../framework/reaping.ts";
import type { Deletion } from "../remove-group/deletion.ts";
import { deleteWhatWasPlanned, explainFailure, type RemovalMemo } from "../remove-group/remove.ts";
import { type Subject, subjectOf } from "../remove-group/subject.ts";

type Reach = GroupReach & { readonly input: Deletion };

interface Scene {
  /** Undefined once it is gone, also if a later group has its name. */
  readonly group?: Subject;
  /** The one to delete it through, until that is gone. */
  readonly stack?: Stack;
  /** What AWS is doing to take it away. */
  readonly inAws?: string;
}

async function sceneOf(context: Reach, knownSince?: number): Promise<Scene> {
  const { aws, target, input } = context;
  const [described, found] = await Promise.all([
    subjectOf(context, input.removal),
    input.removal.stack ? readStack(aws, input.removal.stack) : undefined,
  ]);
  // A bridge may not have existed when it was planned to go.
  const createdAt = input.createdAt ? Date.parse(input.createdAt) : (knownSince ?? described?.createdAt);
  const group = described?.createdAt === createdAt ? described : undefined;
  const stack = found?.status === "DELETE_COMPLETE" ? undefined : found;
  const inAws =
    (stack?.status === "DELETE_IN_PROGRESS" && `the deletion of the stack ${stack.name}`) ||
    (group?.status === "DELETING" && `the deletion of the node group ${target}`) ||
    (group?.remaining?.ending.length && `the termination of ${some(group.remaining.ending)}`) ||
    undefined;
  return { group, stack, inAws };
}

/** A deletion's undo. Nodes that AWS is taking away stay cordoned, or pods would go down with them. */
export async function giveBackUnlessGoing(context: Reach): Promise<void> {
  if ((await sceneOf(context)).inAws) await endTurn(context);
  else await giveBackNodes(context);
}

/** It begins no deletion, since the nodes were last seen empty hours ago. */
export async function reapDeletion(context: ReapContext<Deletion, RemovalMemo>): Promise<Reaping> {
  const { target, input, memo } = context;
  const { removal } = input;
  const { group, inAws, ...scene } = await sceneOf(context, memo.groupCreatedAt);
  // No undo follows a deletion that has succeeded, or that AWS has taken.
  if (!removal.isGone) await tryToEndTurn(context);
  // The task leaves a stack alone if something else has come to use it.
  const stack = memo.deletion?.by === "eks" ? undefined : scene.stack;
  const state = `The node group ${target} is ${group?.status ?? "gone"}`;
  if (inAws) {
    const cordons = group ? " Any cordons stay, since its nodes are going." : "";
    const lead = group?.remaining ? `The node group ${target} is shut down to 0 nodes` : state;
    return {
      status: "reaped",
      found: `${lead}.${cordons} An apply with --prune removes whatever is then left.`,
      inAws,
    };
  }
  if (!group && !stack) {
    await deleteWhatWasPlanned(changer(context), removal);
    return { status: "succeeded", found: `${state}.` };
  }
  // With no `deletion` in the memo, the failure may be that of an earlier attempt, which is as true.
  if (group?.status === "DELETE_FAILED" || stack?.status === "DELETE_FAILED") {
    return { status: "failed", found: await explainFailure(context, removal, group, stack) };
  }
  if (!group) {
    return {
      status: "reaped",
      found: `${state}, but its stack ${stack?.name} is ${stack?.status}, and is left alone.`,
    };
  }
  // The undo takes a deletion that AWS has accepted to be under way.
  if (memo.inAws) await giveBackNodes(context);
  const found =
    group.remaining && memo.groupCreatedAt !== undefined
      ? `The node group ${target} had been shut down, and stays so: it has ${plural(group.remaining.kept.length, "instance")}, and a maximum of 0. An apply with --prune deletes it, and one that lists it gives it nodes again.`
      : `${state}, and its deletion had not begun.`;
  const mayBeLifted = stack && !stack.isProtected && memo.groupCreatedAt !== undefined;
  const protection = mayBeLifted ? ` Any termination protection of its stack ${stack.name} has been lifted.` : "";
  return { status: "reaped", found: found + protection };
}
