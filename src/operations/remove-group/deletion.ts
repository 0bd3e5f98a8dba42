import { z } from "zod";
import { assertNotCondemned } from "../../kube/cordon.ts";
import type { LiveNodeGroup } from "../../model/live.ts";
import { removing } from "../draining/condemning.ts";
import { departureStage } from "../draining/departures.ts";
import { confirmEmpty, drainSettingsSchema, type EmptyingMemo } from "../draining/empty-nodes.ts";
import { nodesOf } from "../draining/group-nodes.ts";
import { endTurn, inTurn, takeTurn } from "../draining/turn.ts";
import type { Draft, Situation } from "../framework/operation.ts";
import type { Move, TaskContext } from "../framework/task.ts";
import { removalSchema } from "./decision.ts";
import { type RemovalMemo, removeGroup } from "./remove.ts";

// What the step that deletes a group is like, whatever the group's kind.

export const deletionSchema = z.object({
  removal: removalSchema,
  drain: drainSettingsSchema,
  createdAt: z.string().optional(),
  /** Set on a bridge's deletion. A replacement that was interrupted or taken back may have left things of that group. */
  endsReplacementOf: z.string().optional(),
});
export type Deletion = z.infer<typeof deletionSchema>;

export const deletionDraft = (group: LiveNodeGroup, situation: Situation): Omit<Draft, "input"> => ({
  target: group.name,
  changes: [{ field: "nodes", from: `${group.desiredCapacity} × ${group.instanceTypes.join(" or ")}` }],
  stage: departureStage(situation),
  awaits: ["capacity"],
  irreversible: true,
  needsWorker: true,
});

/** CloudFormation knows a node group by its name alone. */
export const stackWarning = (stack: string, group: string): string =>
  `Keep ${stack}: deleting it would delete the new ${group} too.`;

export async function removeIfEmpty(outer: TaskContext<Deletion, RemovalMemo & EmptyingMemo>): Promise<Move> {
  const { drain, removal } = outer.input;
  if ((await nodesOf(outer)).length === 0) return removeGroup(outer, removal);
  const turn = await takeTurn(outer);
  if (turn) return turn;
  const context = inTurn(outer);
  const nodes = await nodesOf(context);
  // AWS knows a group by its name, so the earlier call would also take a new group that was given it.
  for (const node of nodes) assertNotCondemned(context.kube, node, "its group stays");
  const delay = await confirmEmpty(context, nodes, drain);
  if (delay) return delay;
  // Each call that takes the nodes follows a `remember`. Until then they wait, and the turn is kept.
  let areGoing = false;
  const remember: typeof context.remember = (memo) => {
    areGoing = true;
    return context.remember(memo);
  };
  const move = await removing({ ...context, remember }, nodes, (careful) => removeGroup(careful, removal));
  if (areGoing || move.status !== "running") await endTurn(outer);
  return move;
}
