import { DaytwoError } from "../model/errors.ts";
import type { OutputFormat } from "./output.ts";

export interface GlobalFlags {
  readonly output: OutputFormat;
  readonly profile?: string;
  readonly region?: string;
  readonly account?: string;
  /** In milliseconds. Only the commands that reap have it. */
  readonly expiry?: number;
}

export interface FileFlags {
  readonly file?: readonly string[];
}

/** Files come as arguments, with `-f`, or both. */
export function pathsOf(paths: readonly string[], { file = [] }: FileFlags): string[] {
  if (paths.length + file.length === 0) {
    throw new DaytwoError("Name a file, as an argument or with -f. Use - for standard input.");
  }
  return [...paths, ...file];
}
