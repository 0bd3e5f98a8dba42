import type { Place, PlanOptions } from "../api/types.ts";
import { clusterLink } from "../links.ts";

// What has been typed for each cluster. A file may hold secrets, so it is kept in memory alone.

export interface Draft {
  readonly text: string;
  readonly options: PlanOptions;
  /** The id of the last plan that was made of it. */
  readonly plan?: string;
}

const drafts = new Map<string, Draft>();

export const draftOf = (place: Place): Draft => drafts.get(clusterLink(place)) ?? { text: "", options: {} };
export const keepDraft = (place: Place, draft: Draft): void => void drafts.set(clusterLink(place), draft);
export const forgetDrafts = (): void => drafts.clear();

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(({ text, plan }) => text && !plan)) event.preventDefault();
});
