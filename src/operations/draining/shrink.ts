import { TerminateInstanceInAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import { isMarked, nameOf } from "../../kube/cordon.ts";
import { plural } from "../../model/words.ts";
import { failed, type Move, type TaskContext, waiting } from "../framework/task.ts";
import { type DrainSettings, type EmptyingMemo, emptyNodes } from "./empty-nodes.ts";
import { machinesOf, markOf, takeNodes } from "./group-nodes.ts";

/**
 * Terminates the instances that were drained, and any that never joined, until the group has no more than `goal`.
 * Gives nothing once that is so. Lowering the size instead would let Auto Scaling choose.
 */
export async function shrink(
  context: TaskContext<unknown, EmptyingMemo>,
  goal: number,
  settings: DrainSettings,
): Promise<Move | undefined> {
  const { aws, target, memo, remember } = context;
  const machines = await machinesOf(context);
  const surplus = machines.length - goal;
  if (surplus <= 0) return undefined;
  const drained = machines.filter(({ node }) => node && isMarked(node, markOf(context)));
  const going = [...drained, ...machines.filter(({ node }) => !node)].slice(0, surplus);
  if (going.length < surplus) {
    return failed(
      `${target} has grown to ${machines.length} nodes since it was drained. Find what grows it, and plan again.`,
    );
  }

  const nodes = going.flatMap(({ node }) => node ?? []);
  const delay = (await takeNodes(context, nodes)) ?? (await emptyNodes(context, nodes.map(nameOf), settings));
  if (delay) return delay;
  for (const { id: InstanceId } of going) {
    await remember(memo);
    await aws.autoscaling.send(
      new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: true }),
    );
  }
  return waiting(`terminating ${plural(going.length, "instance")}`);
}
