import { DeleteStackCommand, UpdateTerminationProtectionCommand } from "@aws-sdk/client-cloudformation";
import { DeleteNodegroupCommand, type Nodegroup } from "@aws-sdk/client-eks";
import { readBelongings, readDependants } from "../../aws/belongings.ts";
import { describeGroups } from "../../aws/node-groups.ts";
import { describeIssue } from "../../aws/shapes.ts";
import { readStack } from "../../aws/stacks.ts";
import type { Belongings, Stack } from "../../model/belongings.ts";
import { madeFor } from "../../model/ownership.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { describeGroup, groupNames } from "../framework/group-state.ts";
import { failed, type Memo, type Move, succeeded, type TaskContext, waiting } from "../framework/task.ts";
import type { Removal } from "./decision.ts";
import { showDependants, whyShared, whyStackStays } from "./keeping.ts";
import { deleteRole, deleteTemplate } from "./leftovers.ts";

/** For this long after it has taken a deletion, AWS may still show what was before. */
const STALE_MS = 10_000;

export interface RemovalMemo extends Memo {
  /** When the group was created, which tells it from a later one of the same name. */
  readonly groupCreatedAt?: number;
  /** The deletion that AWS has taken. */
  readonly deletion?: { readonly by: "stack" | "eks"; readonly at: number };
}

type Context = TaskContext<unknown, RemovalMemo>;

/** Deletes a managed group and what goes with it. It does not drain. */
export async function removeGroup(outer: Context, removal: Removal): Promise<Move> {
  const described = await unlessMissing(describeGroup(outer));
  const createdAt = described?.createdAt?.getTime();
  // Zero stands for a group that was gone from the start.
  const { groupCreatedAt = createdAt ?? 0, deletion } = outer.memo;
  const context = { ...outer, memo: { ...outer.memo, groupCreatedAt } };
  const group = createdAt === groupCreatedAt ? described : undefined;
  const isFresh = deletion !== undefined && context.now - deletion.at < STALE_MS;

  const stack = removal.stack && deletion?.by !== "eks" ? await readStack(context.aws, removal.stack) : undefined;
  if (stack && stack.status !== "DELETE_COMPLETE") {
    if (stack.status === "DELETE_IN_PROGRESS" || isFresh) return following(context, "stack");
    if (deletion) return failure(context, group, stack);
    // The stack knows its group only by name, so it would take a later one with it.
    const move = described === group ? await deleteStack(context, removal, group, stack) : undefined;
    if (move) return move;
  }

  // A stack that is gone may have been told to retain the group.
  if (!group) return deleteLeftovers(context, removal);
  if (group.status === "DELETING" || (deletion?.by === "eks" && isFresh)) return following(context, "eks");
  if (deletion?.by === "eks") return failure(context, group, undefined);
  if (isBusy(group)) return waitFor("group", group.status);
  await context.remember(context.memo);
  await unlessMissing(context.aws.eks.send(new DeleteNodegroupCommand(groupNames(context))));
  return following(context, "eks");
}

const isBusy = (group: Nodegroup | undefined): boolean => group?.status === "CREATING" || group?.status === "UPDATING";

const waitFor = (what: string, status: string | undefined): Move => waiting(`waiting, since the ${what} is ${status}`);

async function following({ memo, remember, target, now }: Context, by: "stack" | "eks"): Promise<Move> {
  if (memo.deletion?.by !== by) {
    await remember({ ...memo, inAws: `the deletion of the node group ${target}`, deletion: { by, at: now } });
  }
  return waiting(by === "stack" ? "CloudFormation is deleting the group's stack" : "EKS is deleting the group");
}

/** A later group of the same name counts as another. */
async function belongingsNow({ aws, cluster, target, memo }: Context, removal: Removal): Promise<Belongings> {
  const all = await describeGroups(aws, cluster.name);
  const own = all.find((group) => group.nodegroupName === target && group.createdAt?.getTime() === memo.groupCreatedAt);
  const references = { name: target, roleArn: removal.roleArn, templateId: removal.templateId };
  return readBelongings(aws, cluster.name, references, { own, others: all.filter((group) => group !== own) });
}

/** Undefined if the stack has to stay after all. */
async function deleteStack(
  context: Context,
  removal: Removal,
  group: Nodegroup | undefined,
  stack: Stack,
): Promise<Move | undefined> {
  const { aws, cluster, target: name, memo, remember } = context;
  if (stack.status.endsWith("_IN_PROGRESS")) return waitFor("stack", stack.status);
  if (isBusy(group)) return waitFor("group", group?.status);
  // A deletion that was sent just before a crash may have taken the group and then failed.
  if (!group && stack.status === "DELETE_FAILED") return failure(context, group, stack);
  if (whyStackStays(stack, cluster.name, { ...removal, name }, await belongingsNow(context, removal))) return undefined;
  const StackName = stack.id;
  if (stack.isProtected) {
    await remember(memo);
    await aws.cloudformation.send(
      new UpdateTerminationProtectionCommand({ StackName, EnableTerminationProtection: false }),
    );
  }
  await remember(memo);
  await aws.cloudformation.send(new DeleteStackCommand({ StackName }));
  return following(context, "stack");
}

async function deleteLeftovers(context: Context, removal: Removal): Promise<Move> {
  const { deletesRole, deletesTemplate, roleArn, templateId } = removal;
  if (!deletesRole && !deletesTemplate) return succeeded;
  const { role, template } = await belongingsNow(context, removal);
  const isOnlyOurs = (shareable: Belongings["role"]): boolean =>
    shareable?.madeFor === madeFor(context.cluster, context.target) && !whyShared(shareable);
  if (deletesTemplate && templateId && isOnlyOurs(template)) await deleteTemplate(context, templateId);
  if (deletesRole && isOnlyOurs(role)) await deleteRole(context, roleArn);
  return succeeded;
}

async function failure(
  { aws, target }: Context,
  group: Nodegroup | undefined,
  stack: Stack | undefined,
): Promise<Move> {
  const dependants = await readDependants(aws, group, stack);
  const ofStack = stack?.resources.flatMap(({ id, failure }) => (failure ? [`${id}: ${failure}`] : [])) ?? [];
  // With the group gone, no later plan would come back to its stack.
  const next = stack && !group ? `run \`aws cloudformation delete-stack --stack-name ${stack.name}\`` : "apply again";
  const sentences = [
    stack
      ? `The stack ${stack.name} is ${stack.status}, and the node group ${target} is ${group?.status ?? "gone"}`
      : `The node group ${target} is ${group?.status}`,
    ...(ofStack.length > 0 ? ofStack : [stack?.reason ?? []].flat()),
    ...(group?.health?.issues?.map(describeIssue) ?? []),
    ...(dependants.length > 0 ? [`Still, ${showDependants(dependants)}`] : []),
    `daytwo deletes nothing that is not the group's. Clear what is in the way, and ${next}`,
  ];
  return failed(sentences.map((sentence) => sentence.replace(/\.?$/, ".")).join(" "));
}
