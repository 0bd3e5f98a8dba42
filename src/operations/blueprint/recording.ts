import { DIGEST_TAG, isBlueprintTag, TAKING_OVER, UNFINISHED } from "../../model/blueprint/record.ts";
import type { TextMap } from "../../model/desired.ts";
import { record } from "../cluster/records.ts";
import { describeCluster } from "../cluster/state.ts";
import type { Reach } from "../framework/task.ts";

export const recordUnfinished = (reach: Reach, takeOver: boolean): Promise<void> =>
  record(reach, { [DIGEST_TAG]: takeOver ? TAKING_OVER : UNFINISHED });

export const staleTags = (present: TextMap, wanted: TextMap): string[] =>
  Object.keys(present).filter((key) => isBlueprintTag(key) && !(key in wanted));

/** The record changes in one call, which blanks the tags that a second then removes. */
export async function recordBlueprint(reach: Reach, wanted: TextMap): Promise<void> {
  const stale = staleTags((await describeCluster(reach)).tags ?? {}, wanted);
  await record(reach, { ...Object.fromEntries(stale.map((key) => [key, ""])), ...wanted });
  await record(reach, {}, stale);
}
