import type { DesiredNodeGroup } from "../../../model/desired.ts";
import type { LiveSelfManagedGroup } from "../../../model/live.ts";
import { definitionOf } from "../../../model/node-change.ts";
import { MAX_TAGS, ROLL_TAG } from "../../../model/ownership.ts";
import { placeOf } from "../../../model/place.ts";
import { buysBoth, type Mix, mixIn, onDemandOf } from "../../../model/roll-record.ts";
import { extentOf, mostSurge, onDemandIn, zonesOf } from "../../../model/turnover.ts";
import { plural } from "../../../model/words.ts";
import { drainSettingsOf, sizeOf } from "../../draining/departures.ts";
import { type Draft, type Outcome, refuse, type Situation } from "../../framework/operation.ts";
import { groupInputOf } from "../scaling-group.ts";
import type { TurnoverInput } from "./state.ts";

interface Turnover {
  readonly stage: string;
  readonly ami?: string;
  readonly mix?: Mix;
  /** Whether an earlier step of the plan has replaced the group's instances already. */
  readonly again?: boolean;
}

/** The step that replaces a group's instances, but for its `changes`. */
export function turnoverDraft(
  wanted: DesiredNodeGroup | undefined,
  present: LiveSelfManagedGroup,
  { stage, ami, mix, again }: Turnover,
  situation: Situation,
): Omit<Draft<TurnoverInput>, "changes"> {
  const { name, instances, roll } = present;
  const drain = drainSettingsOf(situation.options);
  const size = wanted ? sizeOf(wanted, present, situation).goal : present.desiredCapacity;
  const finalMix = mix ?? roll?.mix;
  const onDemand = finalMix && onDemandOf(finalMix, size);
  const goal = { zones: zonesOf(instances), since: Infinity, ...roll, size, ami, onDemand };
  // Which instances a group has after other steps is not known, so the forecast takes any of them to go.
  const shift = Math.abs((onDemand ?? 0) - onDemandOf(mixIn(present.instancesDistribution), size)) || 1;
  const unknown = { keep: [], replaces: !ami && shift < size ? shift : undefined };
  const extent = again || size !== present.desiredCapacity ? unknown : extentOf(instances, goal);
  const count = extent.replaces ?? (extent.keep.length > 0 ? instances.length - extent.keep.length : size);

  const types = wanted?.instancesDistribution?.instanceTypes;
  const standing = definitionOf(present);
  const buysSpot =
    onDemand === undefined ? standing.spot : onDemand === 0 || (!ami && onDemand < onDemandIn(instances));
  const definition = {
    ...standing,
    size,
    spot: buysSpot,
    instanceTypes: types?.length ? [...types] : standing.instanceTypes,
  };
  const zones = new Set(
    situation.live.vpcSubnets.filter(({ id }) => present.subnets.includes(id)).map(({ zone }) => zone),
  );
  const peak = `${plural(count, "node")}, one at a time, and up to ${size + mostSurge(zones.size)} at the peak.`;
  return {
    target: name,
    effect: "roll",
    input: { ...groupInputOf(present), ...drain, parallel: situation.options.parallel ?? 1, ami, mix },
    nodes: { kind: "roll", group: name, force: drain.force, definition, ...extent },
    stage,
    awaits: ["capacity", "network", "blueprint"],
    irreversible: true,
    disruptive: true,
    needsWorker: true,
    stack: present.stack,
    notes: [
      count > 0 && `daytwo replaces ${peak}`,
      !!roll && !again && "This carries on a roll that was left unfinished.",
    ].filter((note) => note !== false),
  };
}

/** `remixes` is whether the purchase options change. */
export function* turnoverRefusals(
  wanted: DesiredNodeGroup | undefined,
  present: LiveSelfManagedGroup,
  remixes: boolean,
  { desired }: Situation,
): Generator<Outcome> {
  const { name, tags, roll, launchTemplate, instances, protectsNew } = present;
  const { length } = Object.keys({ ...tags, ...wanted?.tags }).filter((key) => !key.startsWith("aws:"));
  // daytwo protects all instances meanwhile, and could not tell afterwards which ones were before.
  const protects = (remixes || buysBoth(mixIn(present.instancesDistribution))) && !protectsNew && !roll;
  const guarded = protects && instances.find(({ isProtected }) => isProtected);
  const obstacle = [
    present.sizeObstacle,
    present.launchObstacle,
    !launchTemplate && "Its launch template is gone. Give it another.",
    length >= MAX_TAGS && !roll && `It has no room for the tag ${ROLL_TAG}. Remove one of its ${MAX_TAGS}.`,
    guarded && `Someone has protected the instance ${guarded.id} from scale-in. Lift that first.`,
  ].find(Boolean);
  const place = wanted?.source.place ?? placeOf(desired, "metadata.version");
  if (obstacle) yield refuse(place, `daytwo cannot replace the nodes of ${name}. ${obstacle}`);
}
