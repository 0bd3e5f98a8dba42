import { type Course, courseOf } from "../../model/blueprint/course.ts";
import { isBuiltIn } from "../../model/blueprint/definition.ts";
import type { HelmVersion } from "../../model/blueprint/inventory.ts";
import { ANYWHERE, isSamePlacement } from "../../model/blueprint/placement.ts";
import { RECORDABLE, TAKING_OVER, tagsOf, UNFINISHED } from "../../model/blueprint/record.ts";
import { satisfies } from "../../model/blueprint/suitable-nodes.ts";
import { type Place, placeOf } from "../../model/place.ts";
import type { Node } from "../../model/workloads.ts";
import { lackOfRoom } from "../cluster/records.ts";
import { departureStage } from "../draining/departures.ts";
import { note, type Operation, type Outcome, refuse, type Situation, step, unmanaged } from "../framework/operation.ts";
import { addonChanges, nameChange, placementChanges, removalNotes, showBlueprint, workloadChange } from "./changes.ts";
import { MAX_BUNDLE_BYTES, pack, type SyncInput } from "./input.ts";
import { staleTags } from "./recording.ts";

const DEFINE = "Add its Blueprint and Addon documents, here or with another -f";

export const courseIn = ({ desired, live, options }: Situation): Course => courseOf(desired, live, options);

/** Why the file's blueprint and placement lead to no step. */
export function* inaction(
  { desired }: Situation,
  { from, to, definition, renamed, moved, action }: Course,
): Generator<Outcome> {
  const at = (field: string): Place => placeOf(desired, field);
  const installed = from.digest !== undefined;
  if (action !== "none" || definition) {
    if (desired.placement && !definition) {
      yield unmanaged(at("placement"), `daytwo installs nothing for ${to.name}, so it has no workloads to place.`);
    } else if (action === "none" && !installed && desired.blueprint) {
      yield note(
        `The cluster has the blueprint ${showBlueprint(from)}, which daytwo did not install. It takes that over when the version or the placement changes.`,
      );
    }
    return;
  }
  if (renamed && installed) {
    yield refuse(
      at("blueprint"),
      `The files do not define ${showBlueprint(to)}, and daytwo installed the present blueprint, ${showBlueprint(from) ?? "in part"}. ${DEFINE}, or write minimal to remove everything.`,
    );
  } else if (desired.blueprint && !installed && !isBuiltIn(desired.blueprint)) {
    yield unmanaged(at("blueprint"), "The files do not define this blueprint, so daytwo installs nothing.");
  }
  if (desired.placement && !installed) {
    yield unmanaged(at("placement"), "daytwo installed no blueprint here, so it has no workloads to place.");
  } else if (moved && !renamed) {
    yield refuse(
      at("placement"),
      `Moving the workloads of ${showBlueprint(from) ?? "the blueprint"} takes its definition. ${DEFINE}.`,
    );
  }
  if (from.digest?.startsWith(UNFINISHED) && !renamed)
    yield note(`The last sync of the blueprint did not finish. ${DEFINE}, and apply.`);
}

/** Before every roll, unless the nodes that the blueprint needs come only after one. */
function stageOf(
  situation: Situation,
  { to, definition }: Course,
  nodes: readonly Node[],
  rollStages: readonly string[],
): string {
  const { live, finalVersion } = situation;
  const isPlaced = !isSamePlacement(to.placement, ANYWHERE);
  if (definition && !nodes.some((node) => !isPlaced || satisfies(to.placement, node))) return finalVersion;
  const stage = departureStage(situation);
  return rollStages.some((other) => other !== stage) ? live.version : stage;
}

const placesHooks = ({ major, minor }: HelmVersion): boolean => major > 3 || minor >= 21;

/** The one step that takes the cluster along its course. */
export function* decide(situation: Situation, course: Course, roll: Operation): Generator<Outcome<SyncInput>> {
  const { desired, live, catalog } = situation;
  const { from, to, definition, action } = course;
  const place = placeOf(desired, action === "place" ? "placement" : "blueprint");
  const tags = tagsOf(to);
  yield* lackOfRoom(situation, place, Object.keys(tags), staleTags(live.tags, tags));
  if (to.version && !RECORDABLE.test(to.version)) {
    yield refuse(
      placeOf(desired, "blueprintVersion"),
      "A tag cannot hold this. Use letters, digits and _ . : / = + - @.",
    );
  }
  const common = { target: live.identity.name, provides: "blueprint" as const };
  const onlyRecorded = definition
    ? []
    : [`${to.name} is Rafay's own software. daytwo records the name, and installs nothing.`];
  if (!catalog.sync) {
    return yield step({
      ...common,
      changes: nameChange(course),
      input: { tags },
      stage: live.version,
      notes: onlyRecorded,
    });
  }

  const { addons = [], obstacles = [] } = definition ?? {};
  for (const obstacle of obstacles) yield refuse(obstacle, obstacle.message);
  if ("unread" in catalog.sync)
    return yield refuse(place, `A blueprint is synced through Kubernetes. ${catalog.sync.unread}`);
  const { inventory, nodes, helm } = catalog.sync;
  if (typeof helm === "string") yield refuse(place, helm);
  if (definition && !from.placement && !desired.placement) {
    yield refuse(
      place,
      "The tags that record the placement are damaged, or of a later daytwo. Write systemComponentsPlacement, or {} for none.",
    );
  }
  const bundle = pack(addons);
  if (bundle.length > MAX_BUNDLE_BYTES) {
    yield refuse(
      place,
      "Compressed, the blueprint's files pass the limit of 2.5 MB. Take its largest charts from a repository.",
    );
  }

  const takeOver = !!definition && from.name === to.name && (from.digest ?? TAKING_OVER) === TAKING_OVER;
  const isPlaced = !isSamePlacement(to.placement, ANYWHERE);
  const rollStages = [...roll.diff(situation)].flatMap((each) => (each.kind === "step" ? each.draft.stage : []));
  const changes = [
    ...nameChange(course),
    ...addonChanges(addons, inventory),
    ...placementChanges(from.placement, to.placement),
  ];
  yield step({
    ...common,
    changes:
      changes.length > 0
        ? changes
        : [{ field: "blueprint", from: `${showBlueprint(from)}, as it was`, to: showBlueprint(to) }],
    input: { tags, sync: { bundle: bundle.toString("base64"), placement: to.placement, takeOver } },
    stage: stageOf(situation, course, nodes, rollStages),
    awaits: ["capacity", "network", "labels"],
    workloads: workloadChange(course, inventory),
    needsWorker: true,
    sensitive: true,
    notes: [
      onlyRecorded,
      takeOver ? "What the cluster has under the names of the add-ons' objects and releases is taken over." : [],
      course.moved && definition && from.digest ? "The blueprint's pods restart where they now belong." : [],
      isPlaced && typeof helm === "object" && !placesHooks(helm)
        ? "The pods of charts' hooks are not placed, which takes Helm 3.21 or 4."
        : [],
      action === "sync" && definition && rollStages.length > 0
        ? "The forecast does not know the pods and budgets that this brings. It is taken again before each roll."
        : [],
      removalNotes(addons, inventory),
    ].flat(),
  });
}
