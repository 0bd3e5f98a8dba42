import { roleNameOf } from "../../model/belongings.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { isUnread } from "../../model/evidence.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import { some } from "../../model/words.ts";
import { drainSettingsOf } from "../draining/departures.ts";
import { ask, type Outcome, refuse, type Situation, step } from "../framework/operation.ts";
import { removalOf } from "../remove-group/decision.ts";
import { type Deletion, deletionDraft, stackWarning } from "../remove-group/deletion.ts";
import { roleOfNew } from "./role.ts";

/** The `nodegroup.delete` step that frees a wreck's name for the file's group. It drains nothing. */
export function* clearAway(
  wanted: DesiredNodeGroup,
  wreck: LiveManagedGroup,
  situation: Situation,
): Generator<Outcome<Deletion>> {
  const { name, status, healthIssues, createdAt } = wreck;
  const { desired, live, catalog, options } = situation;
  const isGoing = status === "DELETING";
  const state = [`The node group ${name} is ${status}.`, ...healthIssues].join(" ");
  if (!isGoing) yield* unlessEmpty(wanted, wreck, state, situation);

  // Without --prune no stack is deleted. One that is being deleted is waited for, or it could take the new group too.
  const found = catalog.belongings.get(name);
  const staying = found?.stack?.status === "DELETE_IN_PROGRESS" ? undefined : found?.stack;
  const heir = takesRole(wanted, wreck, situation) ? { ...wanted, iam: { instanceRoleARN: wreck.roleArn } } : wanted;
  const { removal, notes } = yield* removalOf(wreck, {
    ...situation,
    desired: { ...desired, nodeGroups: desired.nodeGroups.map((group) => (group === wanted ? heir : group)) },
    catalog: found && staying ? { ...catalog, belongings: new Map([[name, { ...found, stack: undefined }]]) } : catalog,
  });
  const purpose = isGoing
    ? "Once it is gone, it is made anew."
    : "It runs no pods, which is checked again once its nodes are cordoned. It is then made anew.";
  yield step({
    ...deletionDraft(wreck, situation),
    input: { removal, drain: drainSettingsOf(options), createdAt },
    nodes: isGoing ? undefined : { kind: "delete", group: name },
    stage: live.version,
    awaits: [],
    notes: [state, purpose, ...notes, ...(staying ? [stackWarning(staying.name, name)] : [])],
  });
}

function* unlessEmpty(
  wanted: DesiredNodeGroup,
  { name, instances }: LiveManagedGroup,
  state: string,
  { evidence }: Situation,
): Generator<Outcome> {
  if (instances.length === 0) return;
  yield ask({ occupants: name });
  const pods = evidence.occupants?.get(name) ?? [];
  const at = (message: string): Outcome => refuse(placeOf(wanted, "name"), `${state} ${message}`);
  if (isUnread(pods)) {
    yield at(
      `It is made anew only if it runs no pods, and they could not be read. ${pods.unread} Or delete it with \`aws eks delete-nodegroup\`, and apply again.`,
    );
  } else if (pods.length > 0) {
    yield at(
      `It has to be made anew, but it runs ${some(pods, 5)}. Give the group another name and apply with --prune, which moves them. Or move them with \`kubectl drain\`, and apply again.`,
    );
  }
}

/** A role that was deleted and made again would lose whatever has been granted to it by hand, perhaps as the very fix. */
function takesRole(wanted: DesiredNodeGroup, wreck: LiveManagedGroup, situation: Situation): boolean {
  const outcomes = roleOfNew(wanted, situation);
  let next = outcomes.next();
  while (!next.done) next = outcomes.next();
  return "name" in next.value && next.value.name === roleNameOf(wreck.roleArn);
}
