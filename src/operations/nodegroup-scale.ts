import { type NodegroupScalingConfig, UpdateNodegroupConfigCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../aws/errors.ts";
import { scalingGroupOf } from "../aws/scaling-groups.ts";
import type { DesiredNodeGroup } from "../model/desired.ts";
import type { LiveManagedGroup } from "../model/live.ts";
import { placeOf } from "../model/place.ts";
import { departureStage, drainSettingsOf, sizeOf } from "./draining/departures.ts";
import { drainSettingsSchema, type EmptyingMemo } from "./draining/empty-nodes.ts";
import { giveBackNodes, whichGroupSchema } from "./draining/group-nodes.ts";
import { shrink } from "./draining/shrink.ts";
import { eksUpdate, type Request, type UpdateMemo } from "./framework/eks-update.ts";
import { groupNames, whenGroupIsSettled } from "./framework/group-state.ts";
import { managedPairs, note, type Outcome, operation, refuse, type Situation, step } from "./framework/operation.ts";
import { failed, succeeded } from "./framework/task.ts";

/** Without `desiredCapacity`, the size stays whatever it is when the step runs, or moves to the nearest bound. */
const input = whichGroupSchema.extend({
  minSize: z.number(),
  maxSize: z.number(),
  desiredCapacity: z.number().optional(),
  /** Left out unless a drain comes before it. */
  shrinks: drainSettingsSchema.optional(),
});
type Input = z.infer<typeof input>;

/** Changes a managed group's size and bounds. To shrink it, it removes the nodes that were drained for that. */
export const nodegroupScale = operation({
  id: "nodegroup.scale",
  input,

  *diff(situation) {
    for (const [wanted, present] of managedPairs(situation)) yield* resize(wanted, present, situation);
  },

  task: eksUpdate<Input, UpdateMemo & EmptyingMemo>({
    type: "ConfigUpdate",
    of: "nodegroup",
    look: (context) =>
      whenGroupIsSettled(context, async (group) => {
        const { aws, target, input } = context;
        const { minSize, maxSize, shrinks } = input;
        const present = group.scalingConfig;
        const scaling = await scalingGroupOf(aws, group);
        const size = scaling?.size ?? given(present?.desiredSize, "the group's size");
        const goal = input.desiredCapacity ?? Math.max(Math.min(size, maxSize), minSize);
        const update = (scalingConfig: NodegroupScalingConfig, partial?: boolean): Request => ({
          partial,
          send: (clientRequestToken) =>
            aws.eks.send(
              new UpdateNodegroupConfigCommand({ ...groupNames(context), scalingConfig, clientRequestToken }),
            ),
        });

        if (shrinks) {
          // Auto Scaling terminates nothing below the minimum, and would replace what goes while it is short of its size.
          const running = Math.max(goal, Math.min(size, scaling?.instances.length ?? size));
          if (goal < (scaling?.minSize ?? 0) || running < size) return update({ minSize, desiredSize: running }, true);
          const move = await shrink(context, size, goal, shrinks);
          if (move) return move;
          await giveBackNodes(context);
        } else if (goal < size) {
          return failed(`${target} has grown to ${size} nodes since the plan, past ${goal}. Plan again.`);
        }
        const unchanged = goal === size && goal === present?.desiredSize;
        const bounded = present?.minSize === minSize && present.maxSize === maxSize;
        if (bounded && (shrinks ? unchanged : goal === size)) return succeeded;
        return update({ minSize, maxSize, desiredSize: unchanged ? undefined : goal });
      }),
  }),

  undo: giveBackNodes,
});

function* resize(wanted: DesiredNodeGroup, present: LiveManagedGroup, situation: Situation): Generator<Outcome<Input>> {
  const { name, desiredCapacity: size } = present;
  const { minSize, maxSize, asked, goal } = sizeOf(wanted, present, situation);
  if (wanted.desiredCapacity !== undefined && wanted.desiredCapacity !== goal) {
    yield note(
      `An autoscaler owns the size of ${name}, now ${size}, so its desiredCapacity of ${wanted.desiredCapacity} is not applied.`,
    );
  }
  if (minSize === present.minSize && maxSize === present.maxSize && (asked ?? size) === size) return;

  const at = (field: string, message: string): Outcome => refuse(placeOf(wanted, field), message);
  if (maxSize < 1) return yield at("maxSize", "EKS needs a maxSize of at least 1. Raise it.");
  if (Math.max(minSize, goal) > maxSize && wanted.maxSize === undefined) {
    const [field, value] = asked === undefined ? ["minSize", minSize] : ["desiredCapacity", asked];
    return yield at(
      field,
      `${value} is more than the group's present maximum, ${maxSize}. Add maxSize: ${value} or more.`,
    );
  }
  if (Math.min(maxSize, goal) < minSize && wanted.minSize === undefined) {
    const [field, value] = asked === undefined ? ["maxSize", maxSize] : ["desiredCapacity", asked];
    return yield at(
      field,
      `${value} is less than the group's present minimum, ${minSize}. Add minSize: ${value} or less.`,
    );
  }

  const after = { desiredCapacity: goal, minSize, maxSize };
  const shrinks = goal < size ? drainSettingsOf(situation.options) : undefined;
  yield step({
    target: name,
    changes: (["desiredCapacity", "minSize", "maxSize"] as const)
      .filter((field) => after[field] !== present[field])
      .map((field) => ({ field, from: String(present[field]), to: String(after[field]) })),
    input: { minSize, maxSize, desiredCapacity: asked === size ? undefined : asked, shrinks },
    nodes: goal > size ? { kind: "scale", group: name, desired: goal } : undefined,
    stage: shrinks ? departureStage(situation) : situation.live.version,
    provides: shrinks ? undefined : "capacity",
    stack: present.stack,
    notes:
      asked === undefined && goal !== size
        ? [`The size moves only as far as the new ${shrinks ? "maximum" : "minimum"}.`]
        : [],
  });
}
