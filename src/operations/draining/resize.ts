import { z } from "zod";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import type { LiveNodeGroup, Size } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import { type Draft, note, type Outcome, refuse, type Situation } from "../framework/operation.ts";
import { departureStage, drainSettingsOf, sizeOf } from "./departures.ts";
import { drainSettingsSchema } from "./empty-nodes.ts";

/** Without `desiredCapacity`, the size stays whatever it is when the step runs, or moves to the nearest bound. */
export const resizeSchema = z.object({
  /** Each is left out unless it was asked for, since someone else may change it while the step waits. */
  minSize: z.number().optional(),
  maxSize: z.number().optional(),
  desiredCapacity: z.number().optional(),
  /** Left out unless a drain comes before it. */
  shrinks: drainSettingsSchema.optional(),
});

export type Resize = z.infer<typeof resizeSchema>;

/** What a running step is to bring about, given the group as it is now, or why it no longer can. */
export function aimOf(name: string, input: Resize, present: Size): Size | string {
  const { minSize = present.minSize, maxSize = present.maxSize } = input;
  const { desiredCapacity = Math.max(Math.min(present.desiredCapacity, maxSize), minSize) } = input;
  if (minSize <= desiredCapacity && desiredCapacity <= maxSize) return { minSize, maxSize, desiredCapacity };
  return `The bounds of ${name} have become ${present.minSize} to ${present.maxSize} since the plan, which does not fit them. Plan again.`;
}

/** The step that gives a group of either kind the file's size and bounds, if it needs one. */
export function* resize(
  wanted: DesiredNodeGroup,
  present: LiveNodeGroup,
  situation: Situation,
): Generator<Outcome, Draft<Resize> | undefined> {
  const { name, desiredCapacity: size } = present;
  const { minSize, maxSize, asked, goal } = sizeOf(wanted, present, situation);
  if (wanted.desiredCapacity !== undefined && wanted.desiredCapacity !== goal) {
    yield note(
      `An autoscaler owns the size of ${name}, now ${size}, so its desiredCapacity of ${wanted.desiredCapacity} is not applied.`,
    );
  }
  if (minSize === present.minSize && maxSize === present.maxSize && (asked ?? size) === size) return undefined;

  const at = (field: string, message: string): Outcome => refuse(placeOf(wanted, field), message);
  const [lower, raise] = situation.desired.only ? ["--min", "--max"] : ["minSize:", "maxSize:"];
  if (maxSize < 1 && present.kind === "managed")
    return yield at("maxSize", "EKS needs a maxSize of at least 1. Raise it.");
  if (Math.max(minSize, goal) > maxSize && wanted.maxSize === undefined) {
    const [field, value] = asked === undefined ? ["minSize", minSize] : ["desiredCapacity", asked];
    return yield at(
      field,
      `${value} is more than the group's present maximum, ${maxSize}. Add ${raise} ${value} or more.`,
    );
  }
  if (Math.min(maxSize, goal) < minSize && wanted.minSize === undefined) {
    const [field, value] = asked === undefined ? ["maxSize", maxSize] : ["desiredCapacity", asked];
    return yield at(
      field,
      `${value} is less than the group's present minimum, ${minSize}. Add ${lower} ${value} or less.`,
    );
  }

  const after = { desiredCapacity: goal, minSize, maxSize };
  const shrinks = goal < size ? drainSettingsOf(situation.options) : undefined;
  return {
    target: name,
    changes: (["desiredCapacity", "minSize", "maxSize"] as const)
      .filter((field) => after[field] !== present[field])
      .map((field) => ({ field, from: String(present[field]), to: String(after[field]) })),
    input: {
      minSize: wanted.minSize,
      maxSize: wanted.maxSize,
      desiredCapacity: asked === size ? undefined : asked,
      shrinks,
    },
    nodes: goal > size ? { kind: "scale", group: name, desired: goal } : undefined,
    stage: shrinks ? departureStage(situation) : situation.live.version,
    provides: shrinks ? undefined : "capacity",
    stack: present.stack,
    notes:
      asked === undefined && goal !== size
        ? [`The size moves only as far as the new ${shrinks ? "maximum" : "minimum"}.`]
        : [],
  };
}
