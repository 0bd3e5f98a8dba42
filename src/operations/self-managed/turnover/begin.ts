import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { launchObstacle, membersOf, mixOf, sizeObstacle } from "../../../aws/members.ts";
import { extentOf } from "../../../model/turnover.ts";
import { liftLeftCordons } from "../../draining/group-nodes.ts";
import { awaitRolls, inTurn, takeTurn } from "../../draining/turn.ts";
import { failed, type Move, waiting } from "../../framework/task.ts";
import { desiredOf, plannedGroup, recordOf, writeRecord } from "../scaling-group.ts";
import { newRecord } from "./hold.ts";
import { markOf } from "./nodes.ts";
import { type Context, goalOf } from "./state.ts";

/** Waits until nothing else is moving pods, has the forecast clear what is left to do, and takes the group's record. */
export async function begin(outer: Context): Promise<Move> {
  const before = await groupToTurnOver(outer);
  const delay = "status" in before ? before : await takeTurn(outer);
  if (delay) return delay;
  const context = inTurn(outer);
  const ready = await groupToTurnOver(context);
  if ("status" in ready) return ready;
  const { aws, taskset, input, remember } = context;
  const { group } = ready;
  await liftLeftCordons(context, markOf(context));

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

async function groupToTurnOver(context: Context): Promise<Move | { readonly group: AutoScalingGroup }> {
  const found = await plannedGroup(context);
  if ("status" in found) return found;
  const obstacle = sizeObstacle(found.group) ?? launchObstacle(found.group);
  if (obstacle) return failed(`daytwo cannot replace the nodes of ${context.target}. ${obstacle}`);
  return (await awaitRolls(context, context.input.parallel)) ?? found;
}
