import { type Belongings, roleNameOf } from "../../model/belongings.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { isSameRole, isWrecked, type LiveManagedGroup, managedGroupsOf } from "../../model/live.ts";
import { some } from "../../model/words.ts";
import { finding, type Outcome, type Situation } from "../framework/operation.ts";

const MAX_NODES_SHOWN = 10;

/**
 * EKS takes a role out of aws-auth with the last managed group that has it. An access entry outlives that. `heirs` are
 * the new groups that get the role.
 */
export function* sharedRoleFindings(
  { name, roleArn }: LiveManagedGroup,
  { selfManagedNodes: nodes, role, hasNodeEntry }: Belongings,
  heirs: readonly DesiredNodeGroup[],
  { live, catalog }: Situation,
): Generator<Outcome> {
  const hasEntries = live.authenticationMode !== "CONFIG_MAP";
  const survives = managedGroupsOf(live).some(
    (other) => isSameRole(other.roleArn, roleArn) && !catalog.belongings.has(other.name) && !isWrecked(other),
  );
  // A new self-managed group gets an entry where it can, and otherwise lives on the row that it finds.
  if (survives || hasNodeEntry || heirs.some(({ kind }) => kind === "managed" || hasEntries)) return;

  const loses = `Deleting ${name} makes EKS take away the cluster access of its role, ${roleNameOf(roleArn)}.`;
  const cutOff = [...nodes, ...heirs.map((heir) => `those of the new group ${heir.name}`)];
  const entry = hasEntries ? "Give the role an access entry of type EC2_LINUX, keep" : "Keep";
  if (role?.unread) {
    yield finding({
      code: "node-role-users-unknown",
      severity: "unknown",
      objects: [name],
      message: `${loses} Whether self-managed nodes have that role is not known. ${role.unread}`,
      fix: "Let daytwo read it, or check it yourself.",
    });
  } else if (cutOff.length > 0) {
    yield finding({
      code: "node-role-shared",
      severity: "risk",
      objects: [name, ...nodes],
      message: `${loses} These self-managed nodes have it too, and would be cut off: ${some(cutOff, MAX_NODES_SHOWN)}.`,
      fix: `${entry} a managed group with that role, even one of no nodes, or give those nodes a role of their own first.`,
    });
  }
}
