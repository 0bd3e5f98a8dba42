import { z } from "zod";
import { releaseDrainLease } from "../kube/drain-lease.ts";
import { unlessMissing } from "../model/trouble.ts";
import { departureStage, drainSettingsOf, prunedGroups } from "./draining/departures.ts";
import { confirmEmpty, drainSettingsSchema, type EmptyingMemo } from "./draining/empty-nodes.ts";
import { giveBackNodes, machinesOf, unlessMadeAnew } from "./draining/group-nodes.ts";
import { describeGroup } from "./framework/group-state.ts";
import { operation, step } from "./framework/operation.ts";
import { type RemovalMemo, removalOf, removalSchema, removeGroup } from "./remove-group/removal.ts";

const input = z.object({ removal: removalSchema, drain: drainSettingsSchema, createdAt: z.string().optional() });

/** Deletes a managed group that the file leaves out, once its nodes are empty. */
export const nodegroupDelete = operation<z.infer<typeof input>, RemovalMemo & EmptyingMemo>({
  id: "nodegroup.delete",
  input,

  *diff(situation) {
    for (const group of prunedGroups(situation)) {
      const { removal, notes } = yield* removalOf(group, situation);
      yield step({
        target: group.name,
        changes: [{ field: "nodes", from: `${group.desiredCapacity} × ${group.instanceTypes.join(" or ")}` }],
        input: { removal, drain: drainSettingsOf(situation.options), createdAt: group.createdAt },
        stage: departureStage(situation),
        awaits: ["capacity"],
        irreversible: true,
        needsWorker: true,
        notes,
      });
    }
  },

  async task(context) {
    const { kube, taskset, input, memo } = context;
    if (memo.inAws) return removeGroup(context, input.removal);
    const another = unlessMadeAnew(await unlessMissing(describeGroup(context)), input.createdAt);
    if (another) return another;
    const nodes = (await machinesOf(context)).flatMap(({ node }) => node ?? []);
    const delay = await confirmEmpty(context, nodes, input.drain);
    if (delay) return delay;
    if (nodes.length > 0) await releaseDrainLease(kube, taskset);
    return removeGroup(context, input.removal);
  },

  undo: giveBackNodes,
});
