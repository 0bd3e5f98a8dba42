import { type Page, type Paging, pageOf } from "../../api/paging.ts";
import { newSyncSchema, type SyncDetails, type SyncReply, type SyncSettings } from "../../api/syncs.ts";
import { canonical } from "../../model/digest.ts";
import { groupBy } from "../../model/maps.ts";
import { matchesAny } from "../../tasksets/listing.ts";
import { Rejection } from "../rejection.ts";
import type { Call } from "../service.ts";
import { iso, isoOrNull, type SyncRow } from "../tables.ts";
import { withdrawPlans } from "./approval.ts";
import { fileReplyOf, type KnownFile, knownFiles } from "./files.ts";

// A token that is limited to some clusters sees only their files, and only the syncs that have one.

/** Those that a newer daytwo has added are passed over. */
export const settingsOf = ({ settings }: Pick<SyncRow, "settings">): SyncSettings =>
  newSyncSchema.loose().parse(JSON.parse(settings));

function visibleFiles({ db, principal: { clusters } }: Call, syncs: readonly string[]): Promise<KnownFile[]> {
  const all = knownFiles(db).where("sync", "in", syncs).orderBy("path");
  return (clusters ? all.where(matchesAny("arn", clusters)) : all).execute();
}

function detailsOf({ principal }: Call, row: SyncRow, known: readonly KnownFile[]): SyncDetails {
  const { clusters = null, ...settings } = settingsOf(row);
  const files = known.map(fileReplyOf);
  const looks = [row.polled_at, ...known.filter(({ obstacle }) => !obstacle).map(({ checked_at }) => checked_at)];
  return {
    ...settings,
    ...(!principal.clusters && { clusters }),
    commit: row.commit,
    error: row.error,
    polledAt: isoOrNull(row.polled_at),
    checking: looks.some((at) => at === null || at < row.asked_at),
    states: Object.fromEntries([...groupBy(files, ({ state }) => state)].map(([state, all]) => [state, all.length])),
    createdBy: row.created_by,
    createdAt: iso(row.created_at),
    files,
  };
}

export async function showSync(call: Call, name: string): Promise<SyncDetails> {
  const row = await call.db.selectFrom("syncs").selectAll().where("id", "=", name).executeTakeFirst();
  const files = await visibleFiles(call, [name]);
  if (row && (files.length > 0 || !call.principal.clusters)) return detailsOf(call, row, files);
  throw new Rejection(
    "missing",
    `There is no sync ${name} for your token. \`daytwo sync list\` shows those there are.`,
  );
}

export async function listSyncs(call: Call, { limit, cursor = "" }: Paging): Promise<Page<SyncReply>> {
  const { db, principal } = call;
  let query = db.selectFrom("syncs").selectAll().where("id", ">", cursor).orderBy("id");
  if (principal.clusters) {
    const theirs = db.selectFrom("sync_files").select("sync").where(matchesAny("arn", principal.clusters));
    query = query.where("id", "in", theirs);
  }
  const { items: rows, next } = pageOf(await query.limit(limit + 1).execute(), limit, ({ id }) => id);
  const names = rows.map(({ id }) => id);
  const files = groupBy(names.length > 0 ? await visibleFiles(call, names) : [], ({ sync }) => sync);
  return { items: rows.map((row) => detailsOf(call, row, files.get(row.id) ?? [])), next };
}

/** Adding the very same again changes nothing. */
export async function addSync(call: Call, given: SyncSettings): Promise<SyncDetails> {
  const { db, context, principal } = call;
  const [now, settings, id] = [context.clock.now(), canonical(given), given.name];
  await db
    .insertInto("syncs")
    .values({ id, settings, due_at: now, asked_at: now, created_by: principal.user, created_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const stored = await db.selectFrom("syncs").select("settings").where("id", "=", id).executeTakeFirst();
  if (stored?.settings === settings) return showSync(call, id);
  throw new Rejection("conflict", `There is a sync ${id} with other settings. Remove it first, or use another name.`);
}

export async function runSync(call: Call, name: string): Promise<SyncDetails> {
  await showSync(call, name);
  const now = call.context.clock.now();
  await call.db.updateTable("syncs").set({ due_at: now, asked_at: now }).where("id", "=", name).execute();
  return showSync(call, name);
}

/** The tasksets that it has started go on. */
export async function removeSync(call: Call, name: string): Promise<SyncDetails> {
  const last = await showSync(call, name);
  await call.db.transaction().execute(async (db) => {
    await db.deleteFrom("syncs").where("id", "=", name).execute();
    await db.deleteFrom("sync_files").where("sync", "=", name).execute();
    await withdrawPlans(db);
  });
  return last;
}
