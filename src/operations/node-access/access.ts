import { type AccessEntry, CreateAccessEntryCommand, DeleteAccessEntryCommand } from "@aws-sdk/client-eks";
import { GetRoleCommand } from "@aws-sdk/client-iam";
import { accessEntryOf } from "../../aws/access-entries.ts";
import { roleNameOf } from "../../model/belongings.ts";
import type { AuthenticationMode } from "../../model/desired.ts";
import { DaytwoError } from "../../model/errors.ts";
import { MADE_FOR_TAG, madeFor } from "../../model/ownership.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { describeCluster } from "../cluster/state.ts";
import type { Changer } from "../framework/task.ts";
import { ownershipTags } from "../new-group/naming.ts";
import { addRow, removeRow } from "./aws-auth.ts";

// What lets the instances of a role be nodes: an access entry where the cluster has those, or else a row in aws-auth.

type Context = Changer;

export const NODE_ENTRY = "EC2_LINUX";

export const wrongEntry = (roleArn: string, type: string | undefined): string =>
  `The access entry of ${roleArn} is of type ${type}, and nodes need ${NODE_ENTRY}. A role has only one, so use another role.`;

async function modeOf(context: Context): Promise<AuthenticationMode> {
  return (await describeCluster(context)).accessConfig?.authenticationMode ?? "CONFIG_MAP";
}

/** Access that the role has already is left as it is, and does not become the group's. */
export async function grantAccess(context: Context, principalArn: string): Promise<void> {
  const { aws, cluster, memo, remember } = context;
  if ((await modeOf(context)) === "CONFIG_MAP") return addRow(context, principalArn);
  const entry = await accessEntryOf(aws, cluster.name, principalArn);
  if (entry && entry.type !== NODE_ENTRY) throw new DaytwoError(wrongEntry(principalArn, entry.type));
  if (entry && !(await isForFormerRole(context, entry))) return;
  await remember(memo);
  if (entry)
    await unlessMissing(aws.eks.send(new DeleteAccessEntryCommand({ clusterName: cluster.name, principalArn })));
  const request = { clusterName: cluster.name, principalArn, type: NODE_ENTRY, tags: ownershipTags(context) };
  await aws.eks.send(new CreateAccessEntryCommand(request));
}

/** An entry admits only the very role that it was made for, which another machine's reaper may have deleted since. */
async function isForFormerRole({ aws, cluster, target }: Context, entry: AccessEntry): Promise<boolean> {
  const { principalArn = "", tags, createdAt } = entry;
  if (tags?.[MADE_FOR_TAG] !== madeFor(cluster, target)) return false;
  const { Role } = await aws.iam.send(new GetRoleCommand({ RoleName: roleNameOf(principalArn) }));
  return !!createdAt && !!Role?.CreateDate && createdAt < Role.CreateDate;
}

/**
 * Takes away the access that daytwo gave a role for the group. A role that is about to be deleted loses its entry
 * whoever made that: EKS leaves its own behind, where it would lock out a later role of the same name.
 */
export async function revokeAccess(
  context: Context,
  principalArn: string,
  { roleGoes, selfManaged }: { readonly roleGoes: boolean; readonly selfManaged: boolean },
): Promise<void> {
  const { aws, cluster, target, memo, remember } = context;
  const mode = await modeOf(context);
  if (selfManaged && mode !== "API") await removeRow(context, principalArn);
  const entry = mode === "CONFIG_MAP" ? undefined : await accessEntryOf(aws, cluster.name, principalArn);
  if (!entry || !(roleGoes || entry.tags?.[MADE_FOR_TAG] === madeFor(cluster, target))) return;
  await remember(memo);
  await unlessMissing(aws.eks.send(new DeleteAccessEntryCommand({ clusterName: cluster.name, principalArn })));
  context.report?.(`Deleted the access entry of ${principalArn}.`);
}
