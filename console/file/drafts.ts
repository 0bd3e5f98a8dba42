import { useMe } from "../api/queries.ts";
import { onSignOut } from "../api/session.ts";
import type { Place, PlanOptions } from "../api/types.ts";
import { clusterLink } from "../links.ts";

// What has been typed for each cluster. A file may hold secrets, so it is kept in memory alone, for the one who typed it.

export interface Draft {
  readonly text: string;
  readonly options: PlanOptions;
  /** The id of the last plan that was made of it, and whether that has left nothing to do. */
  readonly plan?: string;
  readonly isApplied?: boolean;
}

const drafts = new Map<string, Draft>();

export const useDraftKey = (place: Place): string => `${useMe().data?.id} ${clusterLink(place)}`;
export const draftAt = (key: string): Draft => drafts.get(key) ?? { text: "", options: {} };
export const keepDraft = (key: string, draft: Draft): void => void drafts.set(key, draft);

export function noteApplied(plan: string): void {
  for (const [key, draft] of drafts) if (draft.plan === plan) drafts.set(key, { ...draft, isApplied: true });
}

onSignOut(() => drafts.clear());

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(({ text, isApplied }) => text && !isApplied)) event.preventDefault();
});
