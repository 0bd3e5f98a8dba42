import { z } from "zod";
import { type Belongings, idsIn, roleNameOf, type Shareable, type Stack } from "../../model/belongings.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { isSameRole, type LiveNodeGroup } from "../../model/live.ts";
import { groupsToCreate } from "../../model/new-groups.ts";
import { MADE_FOR_TAG, madeFor } from "../../model/ownership.ts";
import { finding, type Outcome, type Situation } from "../framework/operation.ts";
import { showDependants, whyShared, whyStackStays } from "./keeping.ts";
import { sharedRoleFindings } from "./shared-role.ts";

/** The most that the task may delete. It looks again, and deletes less if something has come into use since. */
export const removalSchema = z.object({
  roleArn: z.string().optional(),
  templateId: z.string().optional(),
  /** Of a self-managed group, both by name. */
  scalingGroup: z.string().optional(),
  profile: z.string().optional(),
  /** Whether the group itself was gone before the plan. */
  isGone: z.boolean().optional(),
  /** The id of the stack to delete the group through. */
  stack: z.string().optional(),
  deletesRole: z.boolean(),
  deletesTemplate: z.boolean(),
  deletesProfile: z.boolean().optional(),
  revokesAccess: z.boolean().optional(),
});
export type Removal = z.infer<typeof removalSchema>;

/** `notes` say what goes and what stays, for the step. */
type Decision = Generator<Outcome, { removal: Removal; notes: string[] }>;

/** What goes with a group and what stays. */
export function* removalOf(group: LiveNodeGroup, situation: Situation): Decision {
  const found = situation.catalog.belongings.get(group.name);
  if (!found) throw new Error(`The belongings of ${group.name} were not observed`);
  if (group.kind === "managed" && group.status !== "DELETING") {
    // A namesake comes only once the group is gone, which is too late to keep the role's access.
    const heirs = heirsOfRole(group.roleArn, situation).filter(({ name }) => name !== group.name);
    yield* sharedRoleFindings(group, found, heirs, situation);
  }
  return yield* decide(found, group, situation);
}

/** The same for what a group that is gone has left. */
export const removalOfRemains = (found: Belongings, situation: Situation): Decision =>
  decide(found, undefined, situation);

function heirsOfRole(roleArn: string | undefined, { desired, live, catalog }: Situation): DesiredNodeGroup[] {
  return groupsToCreate(desired, live).filter(({ iam }) => {
    const arn = iam?.instanceRoleARN ?? catalog.profiles.get(iam?.instanceProfileARN ?? "");
    return arn && roleArn && isSameRole(arn, roleArn);
  });
}

/** The belongings, as they will be used once the file's new groups exist. */
function withHeirs(found: Belongings, situation: Situation): Belongings {
  const { roleArn, templateId, profile } = found.references;
  const created = groupsToCreate(situation.desired, situation.live);
  const usedBy = (shareable: Shareable | undefined, heir: DesiredNodeGroup | undefined): Shareable | undefined =>
    shareable && heir ? { ...shareable, user: `the new node group ${heir.name}` } : shareable;
  return {
    ...found,
    role: usedBy(found.role, heirsOfRole(roleArn, situation)[0]),
    template: usedBy(
      found.template,
      created.find(({ launchTemplate }) => launchTemplate?.id === templateId),
    ),
    profile: usedBy(
      found.profile,
      created.find(({ iam }) => iam?.instanceProfileARN?.endsWith(`/${profile}`)),
    ),
  };
}

/** A group at size zero has no interface that would hold the deletion up, and could never launch again. */
function whySecurityGroupStays(stack: Stack, name: string, { desired, live }: Situation): string | undefined {
  const uses = [
    ...live.nodeGroups.map((group) => ({ user: group.name, ids: group.machine.securityGroupIds })),
    ...desired.nodeGroups.map((group) => ({ user: group.name, ids: group.securityGroups?.attachIDs ?? [] })),
  ];
  for (const id of idsIn(stack, "AWS::EC2::SecurityGroup")) {
    const use = uses.find(({ user, ids }) => user !== name && ids.includes(id));
    if (use) return `its security group ${id} is also used by the node group ${use.user}`;
  }
  return undefined;
}

function* decide(observed: Belongings, group: LiveNodeGroup | undefined, situation: Situation): Decision {
  const { identity } = situation.live;
  const found = withHeirs(observed, situation);
  const { stack, role, references } = found;
  const { name, roleArn, templateId, profile, scalingGroup } = references;

  const notes: string[] = [];
  const stays =
    stack && (whyStackStays(stack, identity.name, references, found) ?? whySecurityGroupStays(stack, name, situation));
  const throughStack = stays ? undefined : stack;
  if (stays)
    notes.push(`The CloudFormation stack ${stack?.name} stays${group ? ", and will drift" : ""}, since ${stays}.`);
  if (throughStack) {
    const kinds = new Set(throughStack.resources.map(({ type }) => type.replace(/^.*::/, "")));
    const lifted = throughStack.isProtected ? " Its termination protection is lifted first." : "";
    notes.push(`Deletes the CloudFormation stack ${throughStack.name}: ${[...kinds].join(", ")}.${lifted}`);
  } else if (scalingGroup) notes.push(`Deletes the Auto Scaling group ${scalingGroup}.`);

  const isOurs = (tag: string | undefined): boolean => tag === madeFor(identity, name);
  const deletes = (what: string, id: string | undefined, shareable: Shareable | undefined): boolean => {
    if (!shareable || stack?.resources.some((resource) => resource.id === id)) return false;
    const kept =
      isOurs(shareable.madeFor) || shareable.unread ? whyShared(shareable) : "was not made for the group by daytwo";
    notes.push(kept ? `The ${what} ${id} stays, since it ${kept}.` : `Deletes the ${what} ${id}, which daytwo made.`);
    return !kept;
  };
  const deletesRole = deletes("role", roleArn && roleNameOf(roleArn), role);
  const deletesProfile = deletes("instance profile", profile, found.profile);
  const deletesTemplate = deletes("launch template", templateId, found.template);
  const wasGranted = !!profile && !!role && isOurs(group ? group.tags[MADE_FOR_TAG] : found.template?.madeFor);
  const revokesAccess = wasGranted && !whyShared(role);
  if (revokesAccess) notes.push("Takes away the access to the cluster that daytwo gave the role for this group.");
  else if (wasGranted) notes.push(`The role keeps its access to the cluster, since it ${whyShared(role)}.`);

  const dependants = found.dependants.filter(({ ofStack }) => throughStack || !ofStack);
  if (dependants.length > 0) {
    const deleting = group
      ? `Deleting ${name} would end its nodes and then`
      : `Deleting the rest of ${name} would again`;
    yield finding({
      code: "security-group-in-use",
      severity: "risk",
      objects: [name, ...dependants.map(({ id }) => id)],
      message: `${deleting} fail on a security group: ${showDependants(dependants)}.`,
      fix: "Delete those, or take the security group out of them.",
    });
  }
  const parts = { deletesRole, deletesProfile, deletesTemplate, revokesAccess };
  return {
    removal: { roleArn, templateId, profile, scalingGroup, isGone: !group, stack: throughStack?.id, ...parts },
    notes,
  };
}
