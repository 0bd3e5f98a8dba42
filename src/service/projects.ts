import { visibleTo } from "./registry.ts";
import { type Ground, Rejection } from "./rejection.ts";
import type { Call } from "./service.ts";
import type { ClusterRow } from "./tables.ts";

// A project is a name under which Rafay's routes list clusters. It grants nothing.

/** It lists the clusters that have no project. */
const DEFAULT_PROJECT = "defaultproject";

export async function inProject(
  { db, principal }: Call,
  project: string,
  { limit, offset }: { readonly limit: number; readonly offset: number },
): Promise<{ rows: ClusterRow[]; count: number }> {
  const all = visibleTo(db, principal, {}).where((eb) =>
    eb(eb.fn.coalesce("project", eb.val(DEFAULT_PROJECT)), "=", project),
  );
  const counting = all.clearSelect().clearOrderBy();
  const { count } = await counting.select((eb) => eb.fn.countAll<number>().as("count")).executeTakeFirstOrThrow();
  return { rows: await all.limit(limit).offset(offset).execute(), count };
}

/** A cluster that has no project yet passes for any. */
export async function assertInProject({ db }: Call, arn: string, project: string, ground: Ground): Promise<void> {
  const row = await db.selectFrom("clusters").select("project").where("arn", "=", arn).executeTakeFirst();
  if (!row?.project || row.project === project) return;
  const next = "Use that one, or have an admin register the cluster anew.";
  throw new Rejection(ground, `${arn} is in the project ${row.project}. ${next}`, "refused");
}
