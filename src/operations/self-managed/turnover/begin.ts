import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { launchObstacle, membersOf, mixOf, sizeObstacle } from "../../../aws/members.ts";
import { extentOf } from "../../../model/turnover.ts";
import { takeTurn } from "../../draining/group-nodes.ts";
import { otherGroupsUpdating } from "../../framework/group-state.ts";
import { failed, type Move, waiting } from "../../framework/task.ts";
import { desiredOf, recordOf, writeRecord } from "../scaling-group.ts";
import { newRecord } from "./hold.ts";
import { type Context, goalOf } from "./state.ts";

/** Waits until nothing else is moving pods, has the forecast clear what is left to do, and takes the group's record. */
export async function begin(context: Context, group: AutoScalingGroup): Promise<Move> {
  const { aws, taskset, target, input, remember } = context;
  const obstacle = sizeObstacle(group) ?? launchObstacle(group);
  if (obstacle) return failed(`daytwo cannot replace the nodes of ${target}. ${obstacle}`);
  const busy = await otherGroupsUpdating(context);
  if (busy.length >= input.parallel) return waiting(`waiting for the update of ${busy.join(", ")}`);
  const turn = await takeTurn(context);
  if (turn) return turn;

  const members = await membersOf(aws, group);
  const earlier = recordOf(group);
  if (members.some(({ ami }) => !ami) || (!earlier && members.length > desiredOf(group))) {
    return waiting("waiting, since the group has an instance that is starting, stopped or beyond its size");
  }
  const found = earlier ?? (await newRecord(context, group, members));
  const record = { ...found, by: taskset, mix: found.mix ?? (input.mix && mixOf(group)) };
  const cleared = await context.clear(extentOf(members, goalOf(input, record)));
  if ("status" in cleared) return cleared;
  await writeRecord({ ...context, beforeChange: () => remember({}) }, record);
  await remember({ record });
  return waiting("preparing the Auto Scaling group");
}
