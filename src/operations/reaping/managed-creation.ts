import { DeleteNodegroupCommand, type Nodegroup } from "@aws-sdk/client-eks";
import { readBelongings } from "../../aws/belongings.ts";
import { describeGroups } from "../../aws/node-groups.ts";
import { describeIssue } from "../../aws/shapes.ts";
import { iamArn, isSameRole, isWrecked } from "../../model/live.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { some } from "../../model/words.ts";
import { describeGroup, groupNames } from "../framework/group-state.ts";
import { changer, type ReapContext, type Reaping } from "../framework/reaping.ts";
import type { CreateMemo, Creation, Definition } from "../new-group/definition.ts";
import { findTemplate, ownerOf } from "../new-group/launch-template.ts";
import { deleteLeftovers } from "../remove-group/leftovers.ts";
import { discardIfEmpty } from "./discard.ts";

type Context = ReapContext<Creation, CreateMemo>;

export async function reapManagedCreation(context: Context): Promise<Reaping> {
  const { target, input, memo } = context;
  const group = await unlessMissing(describeGroup(context));
  if (!group) {
    if ("role" in input) await deleteParts(context, input);
    const found = memo.inAws ? `The node group ${target} is gone.` : `The node group ${target} had not been created.`;
    return { status: "reaped", found };
  }
  const { status = "" } = group;
  const found = [`The node group ${target} is ${status}.`, ...(group.health?.issues?.map(describeIssue) ?? [])].join(
    " ",
  );
  if (status === "CREATING") return { status: "reaped", found, inAws: `the creation of the node group ${target}` };
  if (!isWrecked({ status })) return { status: "succeeded", found };

  const inAws = `the deletion of the node group ${target}`;
  if (status === "DELETING") return { status: "reaped", found, inAws };
  const stays =
    (await whyNotToDelete(context, group)) ??
    (await discardIfEmpty({ ...context, input: {} }, ({ aws }) => discard({ ...context, aws })));
  if (stays) return { status: "failed", found: `${found} ${stays}` };
  const parts =
    "Any role or launch template that daytwo made for it stays, for the next apply to use or --prune to remove.";
  return { status: "failed", found: `${found} ${parts}`, inAws };
}

async function discard(context: Context): Promise<void> {
  await context.aws.eks.send(new DeleteNodegroupCommand(groupNames(context))).catch(async (error: unknown) => {
    // EKS may have taken it all the same, and then the nodes must not be given back.
    const group = await unlessMissing(describeGroup(context));
    if (group && group.status !== "DELETING") throw error;
  });
  context.report(`Had EKS delete the node group ${context.target}, which ran no pods.`);
}

async function whyNotToDelete(
  { aws, cluster, target: name, memo }: Context,
  own: Nodegroup,
): Promise<string | undefined> {
  const { nodegroupArn, nodeRole: roleArn = "", launchTemplate, status } = own;
  // The reply that tells the group's ARN may have been lost.
  const isOurs = memo.inAws
    ? memo.arn === nodegroupArn
    : !!memo.made && memo.made.launchTemplate.id === launchTemplate?.id;
  if (!isOurs) return "It stays, since this task did not create it.";
  if (status !== "CREATE_FAILED") return "It stays, until what holds its deletion up is cleared.";

  // EKS takes a role out of aws-auth with the last managed group that has it.
  const others = (await describeGroups(aws, cluster.name)).filter((each) => each.nodegroupArn !== nodegroupArn);
  if (others.some(({ nodeRole = "", status = "" }) => isSameRole(nodeRole, roleArn) && !isWrecked({ status })))
    return undefined;
  const { role, selfManagedNodes } = await readBelongings(aws, cluster.name, { name, roleArn }, { own, others });
  const users = role?.unread ? "any self-managed nodes" : some(selfManagedNodes);
  return users ? `It stays, since deleting it could cut off ${users} with the same role.` : undefined;
}

/** A replacement's bridge and successor share one template, which stays while either has it. */
async function deleteParts(context: Context, { role, template }: Definition): Promise<void> {
  const roleArn = "name" in role ? iamArn(context.cluster, `role/${role.name}`) : undefined;
  const templateId = await findTemplate(context, template);
  if (roleArn || templateId) await deleteLeftovers(changer(ownerOf(context, template)), { roleArn, templateId });
}
