import { z } from "zod";
import { type Belongings, referencesOf, roleNameOf, type Shareable } from "../../model/belongings.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { isSameRole, isWrecked, type LiveManagedGroup, managedGroupsOf } from "../../model/live.ts";
import { madeFor } from "../../model/ownership.ts";
import { finding, type Outcome, type Situation } from "../framework/operation.ts";
import { showDependants, whyShared, whyStackStays } from "./keeping.ts";

const MAX_NODES_SHOWN = 10;

/** The most that the task may delete. It looks again, and deletes less if something has come into use since. */
export const removalSchema = z.object({
  roleArn: z.string(),
  templateId: z.string().optional(),
  /** The id of the stack to delete the group through. */
  stack: z.string().optional(),
  deletesRole: z.boolean(),
  deletesTemplate: z.boolean(),
});
export type Removal = z.infer<typeof removalSchema>;

/** What goes with a group and what stays. `notes` say so, for the step. */
export function* removalOf(
  group: LiveManagedGroup,
  situation: Situation,
): Generator<Outcome, { removal: Removal; notes: string[] }> {
  const { live, catalog } = situation;
  const references = referencesOf(group);
  const { name, roleArn, templateId } = references;
  const found = catalog.belongings.get(name);
  if (!found) throw new Error(`The belongings of ${name} were not observed`);
  const { stack } = found;

  const present = new Set(live.nodeGroups.map((each) => each.name));
  const created = situation.desired.nodeGroups.filter((each) => each.kind === "managed" && !present.has(each.name));
  const heir = (
    shareable: Shareable | undefined,
    uses: (group: DesiredNodeGroup) => boolean,
  ): Shareable | undefined => {
    const user = created.find(uses)?.name;
    return shareable && user ? { ...shareable, user: `the new node group ${user}` } : shareable;
  };
  const inheritsRole = ({ iam }: DesiredNodeGroup): boolean => isSameRole(iam?.instanceRoleARN ?? "", roleArn);
  const role = heir(found.role, inheritsRole);
  const template = heir(found.template, ({ launchTemplate }) => launchTemplate?.id === templateId);

  const notes: string[] = [];
  const stays = stack && whyStackStays(stack, live.identity.name, references, { role, template });
  const throughStack = stays ? undefined : stack;
  if (stays) notes.push(`The CloudFormation stack ${stack?.name} stays, and will drift, since ${stays}.`);
  if (throughStack) {
    const kinds = new Set(throughStack.resources.map(({ type }) => type.replace(/^.*::/, "")));
    const lifted = throughStack.isProtected ? " Its termination protection is lifted first." : "";
    notes.push(`Deletes the CloudFormation stack ${throughStack.name}: ${[...kinds].join(", ")}.${lifted}`);
  }
  const deletes = (what: string, id: string | undefined, shareable: Shareable | undefined): boolean => {
    if (!shareable || stack?.resources.some((resource) => resource.id === id)) return false;
    const isOurs = shareable.madeFor === madeFor(live.identity, name);
    const kept = isOurs || shareable.unread ? whyShared(shareable) : "was not made for the group by daytwo";
    notes.push(kept ? `The ${what} ${id} stays, since it ${kept}.` : `Deletes the ${what} ${id}, which daytwo made.`);
    return !kept;
  };
  const deletesRole = deletes("role", roleNameOf(roleArn), role);
  const deletesTemplate = deletes("launch template", templateId, template);

  if (!created.some(inheritsRole) && !survivorHasRole(group, situation)) yield* sharedRoleFindings(group, found);
  const dependants = found.dependants.filter(({ ofStack }) => throughStack || !ofStack);
  if (dependants.length > 0) {
    yield finding({
      code: "security-group-in-use",
      severity: "risk",
      objects: [name, ...dependants.map(({ id }) => id)],
      message: `Deleting ${name} would end its nodes and then fail on a security group: ${showDependants(dependants)}.`,
      fix: "Delete those interfaces, or take the security group off them.",
    });
  }
  return { removal: { roleArn, templateId, stack: throughStack?.id, deletesRole, deletesTemplate }, notes };
}

function survivorHasRole(group: LiveManagedGroup, { live, catalog }: Situation): boolean {
  return managedGroupsOf(live).some(
    (other) => isSameRole(other.roleArn, group.roleArn) && !catalog.belongings.has(other.name) && !isWrecked(other),
  );
}

/** EKS takes a role's access to the cluster away with the last managed group that has it. */
function* sharedRoleFindings({ name, roleArn }: LiveManagedGroup, found: Belongings): Generator<Outcome> {
  const { selfManagedNodes: nodes, role } = found;
  const loses = `Deleting ${name} makes EKS take away the cluster access of its role, ${roleNameOf(roleArn)}.`;
  if (role?.unread) {
    yield finding({
      code: "node-role-users-unknown",
      severity: "unknown",
      objects: [name],
      message: `${loses} Whether self-managed nodes have that role is not known. ${role.unread}`,
      fix: "Let daytwo read it, or check it yourself.",
    });
  } else if (nodes.length > 0) {
    const more = nodes.length > MAX_NODES_SHOWN ? ` and ${nodes.length - MAX_NODES_SHOWN} more` : "";
    yield finding({
      code: "node-role-shared",
      severity: "risk",
      objects: [name, ...nodes],
      message: `${loses} These self-managed nodes have it too, and would be cut off: ${nodes.slice(0, MAX_NODES_SHOWN).join(", ")}${more}.`,
      fix: "Keep a managed group with that role, even one of no nodes, or give those nodes a role of their own first.",
    });
  }
}
