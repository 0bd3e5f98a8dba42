import { randomUUID } from "node:crypto";
import { open, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DaytwoError } from "../model/errors.ts";

export interface Rewrite {
  readonly name: string;
  /** With links followed, so that they stay links. */
  readonly realPath: string;
  readonly text: string;
}

async function writeDraft(draft: string, { realPath, text }: Rewrite): Promise<void> {
  const existing = await stat(realPath);
  if (!existing.isFile()) throw Object.assign(new Error(), { code: "it is not a regular file" });
  const file = await open(draft, "wx", 0o600);
  try {
    await file.writeFile(text);
    // Only root may give a file away.
    await file.chown(existing.uid, existing.gid).catch(() => undefined);
    await file.chmod(existing.mode);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Every file gets its draft before any is replaced, so a full disk or a closed folder changes none. */
export async function saveAll(rewrites: readonly Rewrite[]): Promise<void> {
  const drafts = rewrites.map((file) => ({ file, draft: join(dirname(file.realPath), `.daytwo-${randomUUID()}`) }));
  const saved: string[] = [];
  const failing =
    ({ name }: Rewrite) =>
    ({ code }: NodeJS.ErrnoException): never => {
      const done = saved.length > 0 ? `Only these were written: ${saved.join(", ")}.` : "Nothing was written.";
      throw new DaytwoError(
        `${name} cannot be rewritten (${code}). ${done} Check that it is a file in a folder that you can write to.`,
      );
    };
  try {
    for (const { file, draft } of drafts) await writeDraft(draft, file).catch(failing(file));
    for (const { file, draft } of drafts) {
      await rename(draft, file.realPath).catch(failing(file));
      saved.push(file.name);
    }
  } finally {
    await Promise.allSettled(drafts.map(({ draft }) => rm(draft, { force: true })));
  }
}
