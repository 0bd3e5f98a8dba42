import { orphanedTemplates } from "../aws/remains.ts";
import { unlessMissing } from "../model/trouble.ts";
import { drainSettingsOf, prunedGroups } from "./draining/departures.ts";
import type { EmptyingMemo } from "./draining/empty-nodes.ts";
import { unlessMadeAnew } from "./draining/group-nodes.ts";
import { describeGroup } from "./framework/group-state.ts";
import { operation, step } from "./framework/operation.ts";
import { changer } from "./framework/reaping.ts";
import { type Changer, type Move, succeeded, type TaskContext } from "./framework/task.ts";
import { giveBackUnlessGoing, reapDeletion } from "./reaping/deletion.ts";
import { removalOf } from "./remove-group/decision.ts";
import { type Deletion, deletionDraft, deletionSchema, removeIfEmpty } from "./remove-group/deletion.ts";
import { deleteLeftovers } from "./remove-group/leftovers.ts";
import { finishDeletions } from "./remove-group/remains.ts";
import { type RemovalMemo, removeGroup } from "./remove-group/remove.ts";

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
    // Once the bridge is going, no later plan comes back to this. Only the bridge's own template has to wait.
    if (!context.memo.inAws) await sweep(context);
    const move = await remove(context);
    if (move === succeeded) await sweep(context);
    return move;
  },

  async reap(context) {
    const reaping = await reapDeletion(context);
    if (reaping.status === "succeeded") await sweep({ ...changer(context), input: context.input });
    return reaping;
  },

  undo: giveBackUnlessGoing,
});

async function remove(context: TaskContext<Deletion, RemovalMemo & EmptyingMemo>): Promise<Move> {
  const { input, memo } = context;
  if (memo.inAws || input.removal.isGone) return removeGroup(context, input.removal);
  const group = await unlessMissing(describeGroup(context));
  // Whoever began a deletion, the pods can no longer hold it up.
  const isGoing = group?.status === "DELETING";
  return (
    unlessMadeAnew(group, input.createdAt) ?? (isGoing ? removeGroup(context, input.removal) : removeIfEmpty(context))
  );
}

async function sweep(context: Changer & { readonly input: Deletion }): Promise<void> {
  const { aws, cluster, input } = context;
  const target = input.endsReplacementOf;
  if (!target) return;
  for (const made of await orphanedTemplates(aws, cluster, (name) => name === target)) {
    await deleteLeftovers({ ...context, target }, made, { revokesAccess: false });
  }
}
