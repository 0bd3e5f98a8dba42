import type { DesiredCluster } from "../model/desired.ts";
import { DaytwoError } from "../model/errors.ts";
import type { Problem } from "../model/place.ts";
import type { Open } from "../spec/blueprint/disk.ts";
import { type InputFile, readInput } from "../spec/input.ts";
import { isError, type Reading, readFiles } from "../spec/read.ts";

export { toYaml } from "../spec/write.ts";
export type { InputFile };

/** EKS's quota is 30 managed groups. Planning compares steps in pairs, so there has to be a bound. */
const MAX_ENTRIES = 500;

/** Reads files from disk, or standard input for `-`. */
export async function load(paths: readonly string[]): Promise<InputFile[]> {
  const files: InputFile[] = [];
  for (const path of new Set(paths)) files.push(await readInput(path));
  return files;
}

/** Finds every problem in some files, offline. A file that cannot be opened is one more problem. */
export async function check(paths: readonly string[]): Promise<Reading> {
  const files: InputFile[] = [];
  const unopened: Problem[] = [];
  for (const path of new Set(paths)) {
    try {
      files.push(await readInput(path));
    } catch (error) {
      if (!(error instanceof DaytwoError)) throw error;
      unopened.push(...(error.details.problems ?? []));
    }
  }
  const reading = readFiles(files);
  return { ...reading, problems: [...reading.problems, ...unopened] };
}

/** What the files say, if none of them has an error. */
export function readSound(files: readonly InputFile[], open?: Open): Reading {
  const reading = readFiles(files, open);
  const [first, ...others] = reading.problems.filter(isError);
  if (!first) return reading;
  const count = others.length > 0 ? `The first of ${others.length + 1} errors is at ` : "";
  throw new DaytwoError(`${count}${first.file}:${first.line}: ${first.message}`, "failed", {
    problems: reading.problems,
  });
}

/** The one cluster that some files describe together. */
export function readOne(
  files: readonly InputFile[],
  open?: Open,
): { desired: DesiredCluster; warnings: readonly Problem[] } {
  const { clusters, problems } = readSound(files, open);
  const [desired, second] = clusters;
  if (!desired) throw new DaytwoError("The files describe no cluster. Add the cluster's own file, with another -f.");
  if (second) {
    const where = clusters.slice(0, 5).map(({ name, source: { place } }) => `${name} (${place.file}:${place.line})`);
    throw new DaytwoError(
      `A plan is for one cluster, but the files describe ${where.join(" and ")}. Give one at a time.`,
    );
  }
  if (Math.max(desired.nodeGroups.length, desired.addons.length) > MAX_ENTRIES) {
    throw new DaytwoError(
      `${desired.source.place.file} passes a plan's limit of ${MAX_ENTRIES} node groups or add-ons. List fewer at a time.`,
    );
  }
  return { desired, warnings: problems };
}
