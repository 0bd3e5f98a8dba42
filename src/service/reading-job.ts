import type { Bundle } from "../api/plans.ts";
import type { KeptFiles } from "../engine/caller.ts";
import { type FilesReading, openKept, readRequest } from "../engine/request.ts";
import { DaytwoError } from "../model/errors.ts";
import type { PlanOptions } from "../model/plan.ts";
import { openAmong } from "../spec/blueprint/upload.ts";

// What the server and its reader have in common.

export const READING_MS = 60_000;
export const READING_MIB = 512;

/** Files as they were sent, or as a taskset has kept them. */
export type Job = (Bundle & { readonly options: PlanOptions }) | KeptFiles;

export type Answer =
  | { readonly reading: FilesReading }
  | { readonly fault: ConstructorParameters<typeof DaytwoError> }
  /** The reader is not to be used again. Null if a limit was passed, and else what went wrong. */
  | { readonly broken: string | null };

export const tooHeavy = (): DaytwoError =>
  new DaytwoError(
    `Reading these files passes the server's limit of a minute or ${READING_MIB} MiB of memory. Leave out the blueprints and add-ons that the cluster does not use, and package large manifests as charts.`,
  );

export function readHere(job: Job): FilesReading {
  const open =
    "named" in job
      ? openKept(job.named)
      : openAmong(job.attachments.map(({ path, base64 }) => [path, Buffer.from(base64, "base64")]));
  return readRequest(job.files, job.options, open);
}
