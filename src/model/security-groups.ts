import type { LiveCluster, LiveManagedGroup, Machine } from "./live.ts";
import { makerOf } from "./maker.ts";

/** EC2's default quota for one network interface. */
export const MAX_SECURITY_GROUPS = 5;

/** What a managed group's nodes have. EKS adds the cluster's security group only where the template names none. */
export const attachedTo = (
  { securityGroupIds }: Pick<Machine, "securityGroupIds">,
  live: LiveCluster,
): readonly string[] => (securityGroupIds.length > 0 ? securityGroupIds : [live.securityGroupId ?? []].flat());

/** What `attachIDs` would have to say. Only of a group that another tool made does it name the cluster's own. */
export function listedFor({ machine, tags }: LiveManagedGroup, live: LiveCluster): string[] {
  const explicit = makerOf(tags) === "other" ? live.securityGroupId : undefined;
  return machine.securityGroupIds.filter((id) => machine.attachIDs.includes(id) || id === explicit);
}

/** The whole list that `attachIDs` stands for. Undefined if that is what the group has. */
export function securityGroupsAfter(
  listed: readonly string[] | undefined,
  group: LiveManagedGroup,
  live: LiveCluster,
): string[] | undefined {
  if (!listed) return undefined;
  const before = attachedTo(group.machine, live);
  const dropped = listedFor(group, live).filter((id) => !listed.includes(id));
  if (dropped.length === 0 && listed.every((id) => before.includes(id))) return undefined;
  const ofStacks = before.filter((id) => id !== live.securityGroupId && !group.machine.attachIDs.includes(id));
  const implicit = makerOf(group.tags) === "other" ? [] : (live.securityGroupId ?? []);
  return [...new Set([implicit, ofStacks, listed].flat())].sort();
}
