import { customAmiOf } from "../../model/ami.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import type { LiveSelfManagedGroup } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import { minorOf, pinned } from "../../model/versions.ts";
import { some } from "../../model/words.ts";
import { departureStage, prunedGroups } from "../draining/departures.ts";
import {
  finding,
  note,
  type Outcome,
  operation,
  refuse,
  type Situation,
  step,
  unmanaged,
} from "../framework/operation.ts";
import { reapTurnover } from "../reaping/turnover.ts";
import { familyRefusals, imageRefusals } from "../template/image.ts";
import { distributionEditOf } from "./distribution.ts";
import { oldestUnder, type Roll, routeOf } from "./route.ts";
import { turnoverDraft, turnoverRefusals } from "./turnover/draft.ts";
import { type TurnoverInput, turnoverInput } from "./turnover/state.ts";
import { turnOver } from "./turnover/turn-over.ts";
import { undoTurnover } from "./turnover/undo.ts";

/** Replaces a self-managed group's nodes with ones of another image: the user's own, or EKS's for a Kubernetes version. */
export const selfManagedRoll = operation({
  id: "nodegroup.roll",
  input: turnoverInput,

  *diff(situation) {
    const { desired, live } = situation;
    for (const present of live.nodeGroups.filter((group) => group.kind === "self-managed")) {
      const wanted = desired.nodeGroups.find(({ name, kind }) => name === present.name && kind === present.kind);
      if (desired.only && !wanted) continue;
      const pruned = prunedGroups(situation, "self-managed").includes(present);
      if (pruned && departureStage(situation) === live.version) continue;
      // A group that is about to go rolls only as far as the control plane needs.
      const route = pruned
        ? routeOf(wanted, { ...present, roll: undefined }, { ...situation, options: {} })
        : routeOf(wanted, present, situation);
      if ("message" in route) yield refuse(route, route.message);
      else {
        yield* rollsOf(wanted, present, route, situation);
        yield* remarksOn(wanted, present, route, situation);
      }
    }
  },

  task: turnOver,
  reap: reapTurnover,
  undo: undoTurnover,
});

function* rollsOf(
  wanted: DesiredNodeGroup | undefined,
  present: LiveSelfManagedGroup,
  route: readonly Roll[],
  situation: Situation,
): Generator<Outcome<TurnoverInput>> {
  if (route.length === 0) return;
  const { mix, mixChanges } = distributionEditOf(wanted, present, situation);
  yield* turnoverRefusals(wanted, present, !!mix, situation);
  yield* launchRefusals(wanted, present, route, situation);
  let version = present.version;
  let images = [...new Set([present.machine, ...present.instances].flatMap(({ ami }) => ami ?? []))];
  for (const [index, { stage, ami, version: next }] of route.entries()) {
    const isLast = index === route.length - 1;
    const draft = turnoverDraft(
      wanted,
      present,
      { stage, ami, mix: isLast ? mix : undefined, again: index > 0 },
      situation,
    );
    const changes = [
      ...(next && next !== version ? [{ field: "version", from: version, to: next }] : []),
      ...(ami ? [{ field: "ami", from: some(images.filter((id) => id !== ami)) || undefined, to: ami }] : []),
      ...(isLast ? mixChanges : []),
    ];
    const unpins = index === 0 && ami && ami !== present.machine.ami && present.launchTemplate?.follows === "$Default";
    const untold = !next && customAmiOf(wanted ?? {});
    yield step({
      ...draft,
      changes: changes.length > 0 ? changes : [{ field: "roll", from: "unfinished", to: "finished" }],
      input: { ...draft.input, controlPlane: ami && !next ? stage : undefined },
      notes: [
        ...(draft.notes ?? []),
        ...(untold ? [`The name of ${ami} does not tell its Kubernetes version. Its first node is checked.`] : []),
        ...(unpins ? ["The group names the new version of its launch template by number. The default stays."] : []),
      ],
    });
    [version, images] = [next, ami ? [ami] : images];
  }
}

function* launchRefusals(
  wanted: DesiredNodeGroup | undefined,
  present: LiveSelfManagedGroup,
  route: readonly Roll[],
  situation: Situation,
): Generator<Outcome> {
  const { desired, live, catalog } = situation;
  const { name, launchTemplate, machine } = present;
  if (route.every(({ ami = machine.ami }) => ami === machine.ami)) return;
  for (const other of live.nodeGroups) {
    if (other === present || other.kind !== "self-managed" || other.launchTemplate?.follows !== "$Latest") continue;
    if (other.launchTemplate.id !== launchTemplate?.id) continue;
    yield refuse(
      wanted?.source.place ?? placeOf(desired, "metadata.version"),
      `${name} needs a new version of the launch template ${launchTemplate.id}, whose $Latest the group ${other.name} follows. Point that group at version ${other.launchTemplate.version} first.`,
    );
  }

  const custom = customAmiOf(wanted ?? {});
  if (!wanted || !custom) return;
  const place = placeOf(wanted, "ami");
  const types = wanted.instancesDistribution?.instanceTypes ?? present.instanceTypes;
  const known = { ...situation, catalog: { ...catalog, ...catalog.selfManaged } };
  yield* imageRefusals(place, custom, types, known);
  yield* familyRefusals(
    place,
    custom,
    { ...wanted, amiFamily: present.userDataFamily ?? wanted.amiFamily },
    machine,
    known,
  );
}

/** What a reader of the plan would otherwise take to be seen to. */
function* remarksOn(
  wanted: DesiredNodeGroup | undefined,
  { name, version: start, amiType }: LiveSelfManagedGroup,
  route: readonly Roll[],
  { path, finalVersion, options }: Situation,
): Generator<Outcome> {
  const end = route.length > 0 ? route.at(-1)?.version : start;
  if (wanted && pinned(wanted.version) && !start && route.length === 0) {
    yield unmanaged(
      placeOf(wanted, "version"),
      "The group's images do not tell their version, so this is not compared.",
    );
  }
  if (path.length > 1 && !start && route[0]?.stage !== path[0]) {
    yield finding({
      code: "kubelet-version-unknown",
      severity: "risk",
      objects: [name],
      message: `The images of the self-managed group ${name} do not tell which Kubernetes version its nodes run.`,
      fix: `See with \`kubectl get nodes\` that none is older than 1.${oldestUnder(finalVersion)}.`,
    });
  }
  const isBehind = end ? minorOf(end) < minorOf(finalVersion) : route.length === 0;
  if (!isBehind) return;
  if ((!amiType || customAmiOf(wanted ?? {})) && options.upgradeNodeGroups) {
    yield note(`${name} keeps its image, which is not EKS's to choose. To upgrade it, give it another ami.`);
  } else if (end && amiType && path.length > 1) {
    yield note(
      `${name} stays at ${end}. To take it to ${finalVersion}, give it that version, or use --upgrade-node-groups.`,
    );
  }
}
