import { courseIn, decide, inaction } from "./blueprint/decision.ts";
import { syncInput } from "./blueprint/input.ts";
import { releaseSyncLease, syncBlueprint } from "./blueprint/sync.ts";
import { type Operation, operation } from "./framework/operation.ts";
import { reapSync } from "./reaping/blueprint.ts";

/** Changes the blueprint, its version or its contents, and with them any placement. It goes before the steps of `roll`. */
export const clusterBlueprint = (roll: Operation): Operation =>
  operation({
    id: "cluster.blueprint",
    input: syncInput,

    *diff(situation) {
      const course = courseIn(situation);
      yield* inaction(situation, course);
      if (course.action === "sync" || course.action === "record") yield* decide(situation, course, roll);
    },

    task: syncBlueprint,
    reap: reapSync,
    undo: releaseSyncLease,
  });
