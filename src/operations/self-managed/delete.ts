import { z } from "zod";
import { describeScalingGroup } from "../../aws/scaling-groups.ts";
import { drainSettingsOf, prunedGroups } from "../draining/departures.ts";
import type { EmptyingMemo } from "../draining/empty-nodes.ts";
import { unlessMadeAnew } from "../draining/group-nodes.ts";
import { selfManagedInput } from "../framework/both-kinds.ts";
import { operation, step } from "../framework/operation.ts";
import { giveBackUnlessGoing, reapDeletion } from "../reaping/deletion.ts";
import { removalOf } from "../remove-group/decision.ts";
import { deletionDraft, deletionSchema, removeIfEmpty } from "../remove-group/deletion.ts";
import { type RemovalMemo, removeGroup } from "../remove-group/remove.ts";
import { remainingIn } from "../remove-group/scaling-group.ts";

const input = deletionSchema.extend({ ...selfManagedInput.shape, scalingGroupName: z.string() });

/** Deletes a self-managed group that the file leaves out, once its nodes are empty. */
export const selfManagedDelete = operation<z.infer<typeof input>, RemovalMemo & EmptyingMemo>({
  id: "nodegroup.delete",
  input,

  *diff(situation) {
    for (const group of prunedGroups(situation, "self-managed")) {
      const { removal, notes } = yield* removalOf(group, situation);
      const { kind, scalingGroupName, createdAt } = group;
      const drain = drainSettingsOf(situation.options);
      yield step({
        ...deletionDraft(group, situation),
        input: { kind, scalingGroupName, createdAt, removal, drain },
        notes,
      });
    }
  },

  async task(context) {
    const { aws, input, memo } = context;
    if (memo.inAws) return removeGroup(context, input.removal);
    const group = await describeScalingGroup(aws, input.scalingGroupName);
    // Once it has been shut down, its nodes are on their way out, but for those that Auto Scaling keeps.
    const isShutDown =
      group?.MaxSize === 0 && memo.groupCreatedAt !== undefined && remainingIn(group).kept.length === 0;
    return (
      unlessMadeAnew(group, input.createdAt) ??
      (isShutDown ? removeGroup(context, input.removal) : removeIfEmpty(context))
    );
  },

  reap: reapDeletion,
  undo: giveBackUnlessGoing,
});
