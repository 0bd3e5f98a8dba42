import { z } from "zod";
import { releaseDrainLease } from "../../kube/drain-lease.ts";
import type { LiveNodeGroup } from "../../model/live.ts";
import { departureStage } from "../draining/departures.ts";
import { confirmEmpty, drainSettingsSchema, type EmptyingMemo } from "../draining/empty-nodes.ts";
import { machinesOf } from "../draining/group-nodes.ts";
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

export async function removeIfEmpty(context: TaskContext<Deletion, RemovalMemo & EmptyingMemo>): Promise<Move> {
  const { kube, taskset, input } = context;
  const nodes = (await machinesOf(context)).flatMap(({ node }) => node ?? []);
  const delay = await confirmEmpty(context, nodes, input.drain);
  if (delay) return delay;
  if (nodes.length > 0) await releaseDrainLease(kube, taskset);
  return removeGroup(context, input.removal);
}
