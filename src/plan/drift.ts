import type { Evidence } from "../model/evidence.ts";
import { some } from "../model/words.ts";
import { ask, type Draft, note, type Outcome } from "../operations/framework/operation.ts";

/** Names each CloudFormation stack that owns something which the steps change, with its status and what will differ. */
export function* driftNotes(drafts: readonly Draft[], { stackStatuses }: Evidence): Generator<Outcome> {
  for (const stack of [...new Set(drafts.flatMap((draft) => draft.stack ?? []))].sort()) {
    yield ask({ stack });
    const status = stackStatuses?.get(stack);
    const fields = drafts.flatMap((draft) => (draft.stack === stack ? draft.changes.map(({ field }) => field) : []));
    const sentences = [
      `The CloudFormation stack ${stack} (${status ?? "status not read"}) will drift in ${some(new Set(fields), 5)}, as daytwo calls AWS directly.`,
      fields.includes("version") &&
        "Raise the version in its template too, or its next update or rollback may try to go back.",
      status?.endsWith("_IN_PROGRESS") && "It is at work now, and may undo these changes: let it finish first.",
      status?.endsWith("_FAILED") && "Its failure does not stop this plan, which is made from what is live.",
    ];
    yield note(sentences.filter(Boolean).join(" "));
  }
}
