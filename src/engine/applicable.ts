import { DaytwoError } from "../model/errors.ts";
import { type Finding, waiverFor } from "../model/finding.ts";
import type { Remark } from "../model/place.ts";

export const refusal = (message: string): DaytwoError => new DaytwoError(`Nothing was changed. ${message}`, "refused");

/** Refuses a plan for what it shows, whether it was made here or by a server. */
export function assertUnhindered(refusals: readonly Remark[], unaccepted: readonly Finding[]): void {
  if (refusals.length > 0) throw refusal("This asks for something that daytwo refuses; see the plan's refusals.");
  if (unaccepted.length === 0) return;
  const flags = unaccepted.map((finding) => `--accept ${waiverFor(finding)}`).join(" ");
  throw refusal(`The plan's findings stop it. Fix them, or go ahead with ${flags}`);
}
