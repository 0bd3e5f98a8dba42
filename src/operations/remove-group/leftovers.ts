import { DeleteLaunchTemplateCommand } from "@aws-sdk/client-ec2";
import {
  DeleteInstanceProfileCommand,
  DeleteRoleCommand,
  DeleteRolePolicyCommand,
  DetachRolePolicyCommand,
  RemoveRoleFromInstanceProfileCommand,
  TagRoleCommand,
} from "@aws-sdk/client-iam";
import { readBelongings } from "../../aws/belongings.ts";
import { instanceProfileOf } from "../../aws/instance-profiles.ts";
import { describeGroups } from "../../aws/node-groups.ts";
import { policiesOf } from "../../aws/policies.ts";
import { type GroupReferences, roleNameOf, type Shareable } from "../../model/belongings.ts";
import { CONDEMNED_KEY, madeFor } from "../../model/ownership.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { givingNotice } from "../framework/late-calls.ts";
import type { Changer } from "../framework/task.ts";
import { revokeAccess } from "../node-access/access.ts";
import { whyShared } from "./keeping.ts";

// What daytwo made for a group. Whatever is gone already is fine.

type Context = Changer;

/** Each is true unless it is given. */
interface Leave {
  readonly deletesRole?: boolean;
  readonly deletesProfile?: boolean;
  readonly deletesTemplate?: boolean;
  readonly revokesAccess?: boolean;
}

/**
 * Once the group is gone, deletes those of its things that are tagged as made for it and that nothing uses. The
 * template goes last, since a later plan finds the rest through it.
 */
export async function deleteLeftovers(
  outer: Context,
  { roleArn, profile: profileName, templateId }: Omit<GroupReferences, "name">,
  { deletesRole = true, deletesProfile = true, deletesTemplate = true, revokesAccess = true }: Leave = {},
): Promise<void> {
  if (!deletesRole && !deletesProfile && !deletesTemplate && !revokesAccess) return;
  const { cluster, target: name } = outer;
  const isOnlyOurs = (shareable: Shareable | undefined): boolean =>
    shareable?.madeFor === madeFor(cluster, name) && !whyShared(shareable);
  // A new group of the same name would take the role over, and lose its nodes to a late call.
  let doomedRole: string | undefined;
  const post = (until?: number): Promise<void> => condemnRole(outer, doomedRole, until);

  await givingNotice(outer, { of: /^(Delete|Detach|Remove)/, post, withdraw: post }, async (context) => {
    const { aws } = context;
    const others = await describeGroups(aws, cluster.name);
    const references = { name, roleArn, templateId, profile: profileName };
    const { role, profile, template } = await readBelongings(aws, cluster.name, references, { others });
    const profileGoes = deletesProfile && isOnlyOurs(profile);
    const roleGoes = deletesRole && isOnlyOurs(role) && (profileGoes || !profile);
    doomedRole = roleGoes ? roleArn : undefined;
    if (role?.arn && !whyShared(role) && (roleGoes || revokesAccess)) {
      await revokeAccess(context, role.arn, { roleGoes, selfManaged: profileName !== undefined });
    }
    if (profileName && profileGoes) await deleteProfile(context, profileName);
    if (doomedRole) await deleteRole(context, doomedRole);
    doomedRole = undefined;
    if (deletesTemplate && isOnlyOurs(template)) {
      await change(context, () => aws.ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateId: templateId })));
      context.report?.(`Deleted the launch template ${templateId}.`);
    }
  });
}

/** Without a time, it empties the tag. */
async function condemnRole({ aws }: Context, arn: string | undefined, until: number | undefined): Promise<void> {
  if (!arn) return;
  const Tags = [{ Key: CONDEMNED_KEY, Value: until ? new Date(until).toISOString() : "" }];
  await unlessMissing(aws.iam.send(new TagRoleCommand({ RoleName: roleNameOf(arn), Tags })));
}

async function change({ remember, memo }: Context, call: () => Promise<unknown>): Promise<void> {
  await remember(memo);
  await unlessMissing(call());
}

/** IAM deletes only a profile that holds no role. */
async function deleteProfile(context: Context, InstanceProfileName: string): Promise<void> {
  const { iam } = context.aws;
  for (const { RoleName } of (await instanceProfileOf(context.aws, InstanceProfileName))?.Roles ?? []) {
    await change(context, () => iam.send(new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName })));
  }
  await change(context, () => iam.send(new DeleteInstanceProfileCommand({ InstanceProfileName })));
  context.report?.(`Deleted the instance profile ${InstanceProfileName}.`);
}

/** IAM deletes only a role that has no policies. */
async function deleteRole(context: Context, arn: string): Promise<void> {
  const { iam } = context.aws;
  const RoleName = roleNameOf(arn);
  const { attached = [], inline = [] } = (await unlessMissing(policiesOf(context.aws, RoleName))) ?? {};
  for (const PolicyArn of attached) {
    await change(context, () => iam.send(new DetachRolePolicyCommand({ RoleName, PolicyArn })));
  }
  for (const PolicyName of inline) {
    await change(context, () => iam.send(new DeleteRolePolicyCommand({ RoleName, PolicyName })));
  }
  await change(context, () => iam.send(new DeleteRoleCommand({ RoleName })));
  context.report?.(`Deleted the role ${RoleName}.`);
}
