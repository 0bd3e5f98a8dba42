import type { DesiredCluster } from "../model/desired.ts";
import { DaytwoError } from "../model/errors.ts";
import type { Problem } from "../model/place.ts";
import { type InputFile, readInput } from "../spec/input.ts";
import { isError, type Reading, readFile } from "../spec/read.ts";

export { toYaml } from "../spec/write.ts";
export type { InputFile };

/** Reads files from disk, or standard input for `-`. */
export async function load(paths: readonly string[]): Promise<InputFile[]> {
  const files: InputFile[] = [];
  for (const path of new Set(paths)) files.push(await readInput(path));
  return files;
}

function together(readings: readonly Reading[]): Reading {
  return {
    clusters: readings.flatMap(({ clusters }) => clusters),
    companions: readings.flatMap(({ companions }) => companions),
    problems: readings.flatMap(({ problems }) => problems),
  };
}

/** Finds every problem in some files, offline. A file that cannot be opened is one more problem. */
export async function check(paths: readonly string[]): Promise<Reading> {
  const readings: Reading[] = [];
  for (const path of new Set(paths)) {
    const unopened = (error: unknown): Reading => {
      if (!(error instanceof DaytwoError)) throw error;
      return { clusters: [], companions: [], problems: error.details.problems ?? [] };
    };
    readings.push(await readInput(path).then(readFile, unopened));
  }
  return together(readings);
}

/** What the files say, if none of them has an error. */
export function readSound(files: readonly InputFile[]): Reading {
  const reading = together(files.map(readFile));
  const errors = reading.problems.filter(isError).length;
  if (errors === 0) return reading;
  const count = errors === 1 ? "1 error" : `${errors} errors`;
  throw new DaytwoError(`Found ${count}, and did nothing. \`daytwo check\` tries a fix offline.`, "failed", {
    problems: reading.problems,
  });
}

/** The one cluster that some files describe together. */
export function readOne(files: readonly InputFile[]): { desired: DesiredCluster; warnings: readonly Problem[] } {
  const { clusters, companions, problems } = readSound(files);
  const [desired, second] = clusters;
  if (!desired) throw new DaytwoError("The files describe no cluster. Add the cluster's own file, with another -f.");
  if (second) {
    const where = clusters.slice(0, 5).map(({ name, source: { place } }) => `${name} (${place.file}:${place.line})`);
    throw new DaytwoError(
      `A plan is for one cluster, but the files describe ${where.join(" and ")}. Give one at a time.`,
    );
  }
  return { desired: { ...desired, unmanaged: [...desired.unmanaged, ...companions] }, warnings: problems };
}
