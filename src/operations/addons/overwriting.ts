import type { DesiredAddon } from "../../model/desired.ts";
import { isUnread } from "../../model/evidence.ts";
import { some } from "../../model/words.ts";
import { ask, type Outcome, type Situation } from "../framework/operation.ts";

/** Gives the notes that show what `resolveConflicts: overwrite` would cost. */
export function* overwritingNotes(
  { evidence }: Situation,
  addon: DesiredAddon | undefined,
): Generator<Outcome, string[]> {
  if (addon?.resolveConflicts !== "overwrite") return [];
  yield ask({ addonEdits: addon.name });
  const edits = evidence.addonEdits?.get(addon.name) ?? [];
  const lead = "Edits made by hand are overwritten, as the file asks.";
  if (isUnread(edits)) return [`${lead} What would be lost could not be read: ${edits.unread}`];
  if (edits.length === 0) return [`${lead} None was found in the add-on's main objects.`];
  return [
    `${lead} These are lost wherever EKS sets the same field, unless they move into configurationValues:`,
    ...edits.map(({ object, manager, fields }) => `  ${object}: ${some(fields, 8)} (by ${manager})`),
  ];
}
