import { unlessMissing } from "../model/trouble.ts";
import { drainSettingsOf, prunedGroups } from "./draining/departures.ts";
import type { EmptyingMemo } from "./draining/empty-nodes.ts";
import { giveBackNodes, unlessMadeAnew } from "./draining/group-nodes.ts";
import { describeGroup } from "./framework/group-state.ts";
import { operation, step } from "./framework/operation.ts";
import { type Deletion, deletionDraft, deletionSchema, removeIfEmpty } from "./remove-group/deletion.ts";
import { finishDeletions } from "./remove-group/remains.ts";
import { type RemovalMemo, removalOf, removeGroup } from "./remove-group/removal.ts";

/** Deletes a managed group that the file leaves out, once its nodes are empty, and what is left of groups that are gone. */
export const nodegroupDelete = operation<Deletion, RemovalMemo & EmptyingMemo>({
  id: "nodegroup.delete",
  input: deletionSchema,

  *diff(situation) {
    for (const group of prunedGroups(situation)) {
      const { removal, notes } = yield* removalOf(group, situation);
      const input = { removal, drain: drainSettingsOf(situation.options), createdAt: group.createdAt };
      yield step({ ...deletionDraft(group, situation), input, notes });
    }
    yield* finishDeletions(situation);
  },

  async task(context) {
    const { input, memo } = context;
    if (memo.inAws || input.removal.isGone) return removeGroup(context, input.removal);
    return unlessMadeAnew(await unlessMissing(describeGroup(context)), input.createdAt) ?? removeIfEmpty(context);
  },

  undo: giveBackNodes,
});
