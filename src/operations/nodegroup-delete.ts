import { z } from "zod";
import { nameOf } from "../kube/cordon.ts";
import { releaseDrainLease } from "../kube/drain-lease.ts";
import { departureStage, drainSettingsOf, prunedGroups } from "./draining/departures.ts";
import { drainSettingsSchema, type EmptyingMemo, emptyNodes } from "./draining/empty-nodes.ts";
import { giveBackNodes, machinesOf, takeNodes } from "./draining/group-nodes.ts";
import { operation, step } from "./framework/operation.ts";
import { type RemovalMemo, removalOf, removalSchema, removeGroup } from "./remove-group/removal.ts";

const input = z.object({ removal: removalSchema, drain: drainSettingsSchema });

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
        input: { removal, drain: drainSettingsOf(situation.options) },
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
    // Nodes may have joined since the drain, and pods may have come back.
    const nodes = memo.inAws ? [] : (await machinesOf(context)).flatMap(({ node }) => node ?? []);
    if (nodes.length === 0) return removeGroup(context, input.removal);
    const delay = (await takeNodes(context, nodes)) ?? (await emptyNodes(context, nodes.map(nameOf), input.drain));
    if (delay) return delay;
    await releaseDrainLease(kube, taskset);
    return removeGroup(context, input.removal);
  },

  undo: giveBackNodes,
});
