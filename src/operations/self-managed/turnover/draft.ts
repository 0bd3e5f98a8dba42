import type { DesiredNodeGroup } from "../../../model/desired.ts";
import type { LiveSelfManagedGroup } from "../../../model/live.ts";
import { definitionOf } from "../../../model/node-change.ts";
import { placeOf } from "../../../model/place.ts";
import { type Mix, onDemandOf, ROLL_TAG } from "../../../model/roll-record.ts";
import { extentOf, mostSurge, onDemandIn, zonesOf } from "../../../model/turnover.ts";
import { plural } from "../../../model/words.ts";
import { drainSettingsOf, sizeOf } from "../../draining/departures.ts";
import { type Draft, type Outcome, refuse, type Situation } from "../../framework/operation.ts";
import { groupInputOf } from "../scaling-group.ts";
import type { TurnoverInput } from "./state.ts";

const MAX_TAGS = 50;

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
  const extent = again || size !== present.desiredCapacity ? { keep: [] } : extentOf(instances, goal);
  const count = extent.replaces ?? size - extent.keep.length;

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

export function* turnoverRefusals(
  wanted: DesiredNodeGroup | undefined,
  { name, tags, roll, launchTemplate, sizeObstacle, launchObstacle }: LiveSelfManagedGroup,
  { desired }: Situation,
): Generator<Outcome> {
  const { length } = Object.keys({ ...tags, ...wanted?.tags }).filter((key) => !key.startsWith("aws:"));
  const obstacle =
    sizeObstacle ??
    launchObstacle ??
    (launchTemplate ? undefined : "Its launch template is gone. Give it another.") ??
    (length >= MAX_TAGS && !roll
      ? `It has no room for the tag ${ROLL_TAG}. Remove one of its ${MAX_TAGS}.`
      : undefined);
  const place = wanted?.source.place ?? placeOf(desired, "metadata.version");
  if (obstacle) yield refuse(place, `daytwo cannot replace the nodes of ${name}. ${obstacle}`);
}
