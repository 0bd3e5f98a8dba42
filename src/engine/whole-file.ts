import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { DaytwoError } from "../model/errors.ts";

/** Writes the whole file or none of it. `what` is its name in a message, such as `plan`. */
export async function saveWhole(what: string, path: string, pieces: readonly string[]): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    // A pipe or a device is written to, and must not be replaced.
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) return await pipeline(pieces, createWriteStream(path));
    await pipeline(pieces, createWriteStream(draft));
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    const { code } = error as NodeJS.ErrnoException;
    throw new DaytwoError(
      `The ${what} cannot be saved as ${path} (${code}). Name a file in a folder that you can write to.`,
    );
  }
}
