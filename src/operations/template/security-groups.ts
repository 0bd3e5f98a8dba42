import type { DesiredNodeGroup } from "../../model/desired.ts";
import type { LiveCluster, LiveManagedGroup } from "../../model/live.ts";
import { type Maker, makerOf } from "../../model/maker.ts";
import { type Place, placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { attachedTo, MAX_SECURITY_GROUPS, securityGroupsAfter } from "../../model/security-groups.ts";
import { finding, type Outcome, refuse, type Situation } from "../framework/operation.ts";

const FIELD = "securityGroups.attachIDs";

export const noSuchSecurityGroup = (id: string, { vpcId }: LiveCluster): string =>
  `The cluster's VPC has no security group ${id}. Correct it, or make one with \`aws ec2 create-security-group --vpc-id ${vpcId}\` and name that.`;

export function* listingRefusals(
  wanted: DesiredNodeGroup,
  clusterGroupId: string | undefined,
  maker: Maker,
): Generator<Outcome> {
  const id = wanted.securityGroups?.attachIDs?.find((each) => each === clusterGroupId);
  if (id && (maker === "daytwo" || maker === "Rafay")) {
    yield refuse(
      placeOf(wanted, FIELD),
      `${id} is the cluster's own security group, which a group made by ${maker} gets without asking. Remove it.`,
    );
  }
}

export const securityGroupChanges = (before: readonly string[], after: readonly string[]): Change[] => [
  ...after.filter((id) => !before.includes(id)).map((to) => ({ field: "securityGroups", to })),
  ...before.filter((id) => !after.includes(id)).map((from) => ({ field: "securityGroups", from })),
];

/** Undefined if the group has the file's security groups. */
export function* securityGroupEditOf(
  wanted: DesiredNodeGroup,
  present: LiveManagedGroup,
  situation: Situation,
): Generator<Outcome, { securityGroupIds: string[]; changes: Change[]; notes: string[] } | undefined> {
  const { live } = situation;
  const listed = wanted.securityGroups?.attachIDs;
  const maker = makerOf(present.tags);
  yield* listingRefusals(wanted, live.securityGroupId, maker);
  const after = securityGroupsAfter(listed, present, live);
  if (!after) return undefined;
  const place = placeOf(wanted, FIELD);
  if (maker === "other" && listed?.length === 0) {
    yield refuse(
      place,
      `Another tool made this group, so the list is all that its nodes get. Name at least one security group, such as the cluster's, ${live.securityGroupId}.`,
    );
  } else yield* checkSecurityGroups(place, present, after, situation);

  const before = attachedTo(present.machine, live);
  const changes = securityGroupChanges(before, after);
  const added = changes.flatMap(({ to }) => to ?? []);
  const stack = present.stack ?? live.stack;
  const warning = `Remove ${added.join(", ")} from the group again before you delete the CloudFormation stack ${stack}.`;
  return { securityGroupIds: after, changes, notes: stack && added.length > 0 ? [warning] : [] };
}

/** What is wrong with giving a group's nodes the security groups `after`. What was wrong before is not held against it. */
export function* checkSecurityGroups(
  place: Place,
  { name, machine }: LiveManagedGroup,
  after: readonly string[],
  { live, catalog }: Situation,
): Generator<Outcome> {
  const before = attachedTo(machine, live);
  for (const id of after.filter((id) => !live.vpcSecurityGroupIds.includes(id))) {
    yield refuse(place, noSuchSecurityGroup(id, live));
  }
  // A group that has more already shows that the account's quota was raised.
  const most = Math.max(MAX_SECURITY_GROUPS, before.length);
  if (after.length > most) {
    yield refuse(place, `A node takes ${most} security groups, and these would have ${after.join(", ")}. Remove some.`);
  }

  const own = live.securityGroupId;
  if (own && !after.includes(own) && after.join() !== before.join()) {
    yield finding({
      code: "cluster-security-group-missing",
      severity: "risk",
      objects: [name],
      message: `The new nodes of ${name} would not have the cluster's security group, ${own}, and so may not join the cluster.`,
      fix: `Add ${own}, unless the others let nodes and control plane reach each other.`,
    });
  }

  const tagged = (ids: readonly string[]): string[] => ids.filter((id) => catalog.taggedSecurityGroups.includes(id));
  const [was, will] = [tagged(before), tagged(after)];
  if (will.length !== 1 && will.join() !== was.join()) {
    const tag = `kubernetes.io/cluster/${live.identity.name}`;
    const which = will.length > 0 ? `${will.length} security groups (${will.join(", ")})` : "no security group";
    yield finding({
      code: "security-group-tag-not-unique",
      severity: "risk",
      objects: [name],
      message: `The new nodes of ${name} would have ${which} with the tag ${tag}. Load balancer controllers need exactly one, and without it stop sending traffic to those nodes.`,
      fix: will.length > 0 ? "Take the tag off all but one of them." : "Attach one that has the tag.",
    });
  }
}
