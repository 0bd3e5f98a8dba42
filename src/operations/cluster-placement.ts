import { courseIn, decide } from "./blueprint/decision.ts";
import { syncInput } from "./blueprint/input.ts";
import { releaseSyncLease, syncBlueprint } from "./blueprint/sync.ts";
import { type Operation, operation } from "./framework/operation.ts";
import { reapSync } from "./reaping/blueprint.ts";

/** Moves the workloads of a blueprint that stays as it is, by syncing it again. It goes before the steps of `roll`. */
export const clusterPlacement = (roll: Operation): Operation =>
  operation({
    id: "cluster.placement",
    input: syncInput,

    *diff(situation) {
      const course = courseIn(situation);
      if (course.action === "place") yield* decide(situation, course, roll);
    },

    task: syncBlueprint,
    reap: reapSync,
    undo: releaseSyncLease,
  });
