import { drainSettingsOf } from "../draining/departures.ts";
import { note, type Outcome, type Situation, step } from "../framework/operation.ts";
import { removalOfRemains } from "./decision.ts";
import type { Deletion } from "./deletion.ts";

/** The steps that finish the deletion of groups which are gone. */
export function* finishDeletions(situation: Situation): Generator<Outcome<Deletion>> {
  const { live, catalog, options, replaced } = situation;
  for (const reason of catalog.remains.unread) yield note(`Half-done deletions could not be looked for. ${reason}`);
  for (const found of catalog.remains.found.filter(({ references }) => !replaced.has(references.name))) {
    const { removal, notes } = yield* removalOfRemains(found, situation);
    if (removal.stack || removal.deletesTemplate) {
      yield step({
        target: found.references.name,
        changes: [{ field: "remains", from: found.stack?.name ?? removal.templateId }],
        input: { removal, drain: drainSettingsOf(options) },
        stage: live.version,
        irreversible: true,
        needsWorker: true,
        notes: ["The group is gone already, but not all that was made for it.", ...notes],
      });
    } else if (found.stack) yield note(`The deletion of ${found.references.name} is half done. ${notes[0]}`);
  }
}
