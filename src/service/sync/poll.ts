import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Logger } from "pino";
import type { SyncSettings } from "../../api/syncs.ts";
import { CLUSTER_ARN, texts } from "../../api/values.ts";
import { digest } from "../../model/digest.ts";
import { DaytwoError } from "../../model/errors.ts";
import { tidy } from "../../spec/blueprint/upload.ts";
import type { Service } from "../service.ts";
import type { SyncFileRow, SyncRow } from "../tables.ts";
import { withdrawPlans } from "./approval.ts";
import { type Bundled, bundlerOf } from "./bundling.ts";
import { type Claim, causeOf, UNCLAIMED, workOn } from "./claims.ts";
import { type KnownFile, knownFiles } from "./files.ts";
import { findFiles } from "./folder.ts";
import { type Commit, withNewCommit } from "./repository.ts";
import { settingsOf } from "./syncs.ts";

// Records what each new commit asks for. It calls no cluster: `check.ts` does that, file by file.

const AT_ONCE = 16;
const DELETED_SHOWN_MS = 7 * 86_400_000;

type Patch = Partial<SyncFileRow>;

/** Ends the work on what a file said before. */
const SET_ASIDE = { ...UNCLAIMED, plan_id: null, drift: null, message: null, state: null } as const;

/** A file that only drops definitions could remove what they have installed. */
function hasOnlyLostFiles({ sources }: Bundled, before: KnownFile | undefined): boolean {
  const former = texts.parse(JSON.parse(before?.sources ?? "[]"));
  return sources.length < former.length && sources.every((source) => former.includes(source));
}

function arnIfSame({ desired: { name, region, account } }: Bundled, before: KnownFile | undefined): string | null {
  const [arn = null, ...parts] = CLUSTER_ARN.exec(before?.arn ?? "") ?? [];
  return [region, account, name].every((part, index) => !part || part === parts[index]) ? arn : null;
}

/** `before` is what the path, or the file under another name, has come to so far. */
function progressOf(now: Bundled, before: KnownFile | undefined, { mode }: SyncSettings, commit: string): Patch {
  if (before?.content === now.content) {
    const { change, stage, taskset_id, arn } = before;
    return { commit: before.commit, change, stage, taskset_id, arn };
  }
  const stage = hasOnlyLostFiles(now, before) ? "approve" : mode;
  return { commit, change: randomUUID(), stage, taskset_id: null, arn: arnIfSame(now, before) };
}

async function record({ db, context }: Service, claim: Claim<SyncRow>, commit: Commit): Promise<void> {
  const settings = settingsOf(claim.row);
  const [sync, folder] = [settings.name, tidy(settings.path)];
  const known = await knownFiles(db).where("sync", "=", sync).execute();
  const byPath = new Map(known.map((row) => [row.path, row]));
  const found = await findFiles(commit, folder, new Set(known.flatMap(({ content, path }) => (content ? [path] : []))));
  const paths = new Set(found.map(({ path }) => path));
  const gone = known.filter(({ path }) => !paths.has(path));

  const save = (path: string, patch: Patch, renamed?: KnownFile): Promise<void> =>
    claim.write(async (transaction) => {
      await transaction
        .insertInto("sync_files")
        .values({ id: digest([sync, path]), sync, path, commit: commit.id, ...patch })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(patch))
        .execute();
      if (renamed) await transaction.deleteFrom("sync_files").where("id", "=", renamed.id).execute();
      if (byPath.has(path)) await withdrawPlans(transaction);
    });
  const obstruct = async (
    path: string,
    obstacle: Patch["obstacle"],
    cause: string,
    more: Patch = {},
  ): Promise<void> => {
    if (byPath.get(path)?.cause === cause) return;
    await save(path, { ...SET_ASIDE, ...more, obstacle, cause, due_at: null, checked_at: claim.at });
  };

  for (const { path } of gone.filter(({ obstacle }) => obstacle !== "deleted")) {
    await obstruct(path, "deleted", `It is gone as of ${commit.id.slice(0, 12)}. Its cluster is left as it is.`);
  }
  const bundle = bundlerOf(commit);
  for (const { path, cluster, files, obstacle } of found) {
    await setImmediate();
    const before = byPath.get(path);
    const now = obstacle ?? (await bundle(files));
    if ("cause" in now) {
      await obstruct(path, obstacle?.kind ?? "broken", now.cause, before?.cluster ? {} : { cluster });
      continue;
    }
    const sources = JSON.stringify(now.sources);
    const isSame = before?.content === now.content && !before.obstacle;
    if (isSame && before.sources === sources) continue;
    const read = { sources, bundle: await context.sealer.encrypt(now.bundle) };
    const renamed = before?.content === now.content ? undefined : gone.find(({ content }) => content === now.content);
    const anew = {
      ...SET_ASIDE,
      ...progressOf(now, renamed ?? before, settings, commit.id),
      ...{ cluster, content: now.content, obstacle: null, cause: null, due_at: claim.at, checked_at: null },
    };
    await save(path, isSame ? read : { ...read, ...anew }, renamed);
  }
  await claim.write((own) => own.updateTable("syncs").set({ commit: commit.id }).where("id", "=", sync).execute());
  if (found.length > 0) return;
  throw new DaytwoError(
    `The folder ${folder} has no cluster file. Commit one, or add the sync anew with another path.`,
  );
}

async function poll(service: Service, claim: Claim<SyncRow>, log: Logger): Promise<number> {
  const { row, at, signal } = claim;
  const settings = settingsOf(row);
  const where = { known: row.error ? null : row.commit, scratch: join(service.context.home, "git", row.id), signal };
  const error = await withNewCommit(settings, where, (commit) => record(service, claim, commit)).then(
    () => null,
    (failure: unknown) => causeOf(failure, claim, log),
  );
  if (error && error !== row.error) log.warn({ sync: row.id }, error);

  await claim.write(async (db) => {
    await db.updateTable("syncs").set({ error, polled_at: at }).where("id", "=", row.id).execute();
    await db
      .updateTable("sync_files")
      .set({ due_at: at })
      .where((eb) => eb.and({ sync: row.id, obstacle: null }).and("checked_at", "<", row.asked_at))
      .execute();
    await db
      .deleteFrom("sync_files")
      .where((eb) => eb.and({ sync: row.id, obstacle: "deleted" }))
      .where((eb) => eb("content", "is", null).or("checked_at", "<", at - DELETED_SHOWN_MS))
      .execute();
  });
  return settings.interval;
}

export const pollSyncs = (service: Service, log: Logger, signal: AbortSignal): Promise<void> =>
  workOn({ table: "syncs", atOnce: AT_ONCE, work: poll }, service, log, signal);
