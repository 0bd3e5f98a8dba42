import { DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { UpdateNodegroupConfigCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../aws/errors.ts";
import type { DesiredNodeGroup } from "../model/desired.ts";
import type { LiveManagedGroup } from "../model/live.ts";
import { AUTOSCALER_TAG } from "../model/ownership.ts";
import { placeOf } from "../model/place.ts";
import { eksUpdate } from "./framework/eks-update.ts";
import { groupNames, whenGroupIsSettled } from "./framework/group-state.ts";
import { managedPairs, note, type Outcome, operation, refuse, step } from "./framework/operation.ts";
import { failed, succeeded } from "./framework/task.ts";
import { autoscalerOwnsSize } from "./group-rules.ts";

/** Without `desiredCapacity`, the size stays whatever it is when the step runs, or rises to the minimum. */
const input = z.object({ minSize: z.number(), maxSize: z.number(), desiredCapacity: z.number().optional() });
type Input = z.infer<typeof input>;

const NO_DRAIN = "EKS would remove nodes whatever their disruption budgets say, and daytwo cannot drain them yet.";

/** Grows a managed group, and changes its bounds. */
export const nodegroupScale = operation({
  id: "nodegroup.scale",
  input,

  *diff(situation) {
    for (const [wanted, present] of managedPairs(situation)) yield* resize(wanted, present, situation.live.version);
  },

  task: eksUpdate<Input>({
    type: "ConfigUpdate",
    of: "nodegroup",
    look: (context) =>
      whenGroupIsSettled(context, async ({ scalingConfig: present, resources }) => {
        const { aws, target, input } = context;
        const { minSize, maxSize } = input;
        // An autoscaler writes to the Auto Scaling group, and EKS's own figure can lag behind it.
        const AutoScalingGroupNames = resources?.autoScalingGroups?.flatMap(({ name }) => name ?? []) ?? [];
        const scaling = AutoScalingGroupNames.length
          ? await aws.autoscaling.send(new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames }))
          : undefined;
        const size =
          scaling?.AutoScalingGroups?.[0]?.DesiredCapacity ?? given(present?.desiredSize, "the group's size");

        const goal = input.desiredCapacity ?? Math.max(Math.min(size, maxSize), minSize);
        if (goal < size) {
          return failed(`${target} has grown to ${size} nodes since the plan, past ${goal}. Plan again.`);
        }
        if (goal === size && present?.minSize === minSize && present.maxSize === maxSize) return succeeded;
        const unchanged = goal === size && goal === present?.desiredSize;
        const scalingConfig = { minSize, maxSize, desiredSize: unchanged ? undefined : goal };
        return {
          send: (clientRequestToken) =>
            aws.eks.send(
              new UpdateNodegroupConfigCommand({ ...groupNames(context), scalingConfig, clientRequestToken }),
            ),
        };
      }),
  }),
});

function* resize(wanted: DesiredNodeGroup, present: LiveManagedGroup, stage: string): Generator<Outcome<Input>> {
  const { name, desiredCapacity: size } = present;
  const { minSize = present.minSize, maxSize = present.maxSize } = wanted;
  const autoscaled = autoscalerOwnsSize(wanted, present);
  const asked = autoscaled ? undefined : wanted.desiredCapacity;
  const goal = asked ?? Math.max(Math.min(size, maxSize), minSize);
  if (autoscaled && wanted.desiredCapacity !== undefined && wanted.desiredCapacity !== goal) {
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
  if (goal < size || maxSize < size) {
    const hint = `If an autoscaler grew it, remove desiredCapacity or tag the group ${AUTOSCALER_TAG}.`;
    const problem = `This would scale ${name} down from ${size} nodes to ${Math.min(goal, maxSize)}. ${NO_DRAIN}`;
    return yield maxSize < size
      ? at("maxSize", `${problem} Keep maxSize at ${size} or more.`)
      : at("desiredCapacity", `${problem} ${hint}`);
  }

  const after = { desiredCapacity: goal, minSize, maxSize };
  yield step({
    target: name,
    changes: (["desiredCapacity", "minSize", "maxSize"] as const)
      .filter((field) => after[field] !== present[field])
      .map((field) => ({ field, from: String(present[field]), to: String(after[field]) })),
    input: { minSize, maxSize, desiredCapacity: asked === size ? undefined : asked },
    stage,
    provides: "capacity",
    stack: present.stack,
    notes: asked === undefined && goal > size ? ["The size moves only as far as the new minimum."] : [],
  });
}
