import type { DesiredNodeGroup } from "../../model/desired.ts";
import { isUnread } from "../../model/evidence.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import { isUnderWay, type Launch, rollsTo, type UnfinishedRoll } from "../../model/updates.ts";
import { pinned } from "../../model/versions.ts";
import { plural } from "../../model/words.ts";
import { underWay } from "../framework/adoption.ts";
import { ask, type Draft, note, type Outcome, type Situation } from "../framework/operation.ts";
import { editedFrom } from "../template/version.ts";
import type { RollInput } from "./task.ts";

// A plan that is made during a roll, or after one has failed. AWS does not promise whether a group shows what it had or
// what it was to get then, so both are provided for.

type Roll = Draft<RollInput>;

const shownBy = ({ version, releaseVersion: release, launchTemplate }: LiveManagedGroup): Launch => ({
  version,
  release,
  template: launchTemplate?.version,
});

/** The roll that a group has begun and not finished. EKS is asked only if one is planned, or has left a trace. */
export function* unfinishedRollOf(
  present: LiveManagedGroup,
  isPlanned: boolean,
  { evidence }: Situation,
): Generator<Outcome, UnfinishedRoll | undefined> {
  const { name, status, mixed, createdAt } = present;
  // A group that an earlier step is to create has no past.
  if (!createdAt || !(isPlanned || mixed || status === "UPDATING")) return undefined;
  yield ask({ roll: name });
  const found = evidence.rolls?.get(name);
  if (!isUnread(found)) return found;
  if (status === "UPDATING") yield note(`What EKS is doing to ${name} could not be read. ${found.unread}`);
  return undefined;
}

/** Whether the group shows what a roll was for, although that is not done. The task repeats none but on a mixed group. */
export const isOnlyShown = (roll: UnfinishedRoll, present: LiveManagedGroup): boolean =>
  rollsTo(roll, shownBy(present), shownBy(present)) && (isUnderWay(roll) || (!!present.mixed && roll.old.length > 0));

function isSame(roll: UnfinishedRoll, present: LiveManagedGroup, { version, release, template }: RollInput): boolean {
  const to = template?.to;
  if (typeof to !== "object") return rollsTo(roll, shownBy(present), { version, release, template: to });
  const made = template && roll.template && editedFrom(template.version, roll.template.from, to).description;
  const goal = { version, release, template: roll.params.LaunchTemplateVersion };
  return !!made && made === roll.template?.description && rollsTo(roll, shownBy(present), goal);
}

/** A group's first step, which takes an unfinished roll over or says what that has left. */
export function* carriedOn(
  draft: Roll | undefined,
  roll: UnfinishedRoll,
  wanted: DesiredNodeGroup | undefined,
  present: LiveManagedGroup,
  { live }: Situation,
): Generator<Outcome, Roll | undefined> {
  const { name, instances } = present;
  const { id, old, params } = roll;
  const left = `${plural(old.length, "node")} ${old.length === 1 ? "is" : "are"} still old`;
  if (!isUnderWay(roll)) {
    const failure = `The last roll of ${name}, EKS update ${id}, has failed: ${left}, and ${instances.length - old.length} new.`;
    if (draft) return { ...draft, notes: [failure, ...(draft.notes ?? [])] };
    if (old.length > 0 && old.length < instances.length) yield note(failure);
    return undefined;
  }

  // A release that has come out since the roll began is no reason for a second one.
  const isFree = draft?.input.version && !pinned(wanted?.releaseVersion);
  const release = (isFree && params.ReleaseVersion) || draft?.input.release;
  if (!draft || !isSame(roll, present, { ...draft.input, release })) {
    yield note(
      `EKS update ${id} is rolling ${name} in a way that this plan does not ask for. Its steps wait for that.`,
    );
    return draft;
  }
  const keep = instances.flatMap((instance) => (old.includes(instance.id) ? [] : instance.id));
  const changes = draft.changes.map((each) => (each.field === "releaseVersion" ? { ...each, to: release } : each));
  return {
    ...underWay({ ...draft, input: { ...draft.input, release }, changes, notes: [`${left}.`] }, roll),
    nodes: { kind: "roll", group: name, force: draft.input.force, keep, underWay: true },
    stage: live.version,
  };
}
