import type { SelectQueryBuilder } from "kysely";
import type { Principal } from "../api/access.ts";
import { statusSchema } from "../api/clusters.ts";
import type { Reply } from "../api/values.ts";
import type { ClusterName, Context } from "../engine/context.ts";
import { DaytwoError } from "../model/errors.ts";
import type { ClusterIdentity } from "../model/live.ts";
import { type SignIn, signInSchema } from "../model/sign-in.ts";
import { some } from "../model/words.ts";
import { matchesAny } from "../tasksets/listing.ts";
import { signInFrom } from "./credentials.ts";
import type { ClusterRow, Database } from "./tables.ts";

// The clusters that the server knows, and how it signs in to each.

export interface ClusterFilter {
  readonly name?: string;
  readonly region?: string;
  readonly account?: string;
  readonly project?: string;
}

type Rows = SelectQueryBuilder<{ clusters: ClusterRow }, "clusters", ClusterRow>;

export function visibleTo(db: Database, { clusters }: Principal, filter: ClusterFilter): Rows {
  let query: Rows = db.selectFrom("clusters").selectAll().orderBy("name").orderBy("arn");
  for (const column of ["name", "region", "account", "project"] as const) {
    const value = filter[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  return clusters ? query.where(matchesAny("arn", clusters)) : query;
}

/** The one registered cluster that a name can mean, if there is any. */
export async function findRegistered(
  db: Database,
  principal: Principal,
  { name, region, account }: ClusterName,
): Promise<ClusterRow | undefined> {
  const rows = await visibleTo(db, principal, { name, region, account }).limit(10).execute();
  if (rows.length < 2) return rows[0];
  const all = some(rows.map(({ arn }) => arn));
  const next = "Give its region and account: in a file, with the annotation daytwo.io/account.";
  throw new DaytwoError(`${name} may mean ${all}. ${next}`, "refused");
}

export const storedSignIn = ({ sign_in }: ClusterRow): SignIn | undefined =>
  sign_in === null ? undefined : signInSchema.parse(JSON.parse(sign_in));

/** Undefined until it has been read. */
export const storedStatus = ({ status }: Pick<ClusterRow, "status">): Reply<typeof statusSchema> | undefined =>
  status ? statusSchema.parse(JSON.parse(status)) : undefined;

export async function signInOf(context: Context, row: ClusterRow): Promise<SignIn | undefined> {
  const stored = storedSignIn(row);
  const onward = stored?.roles.map(({ arn }) => arn) ?? [];
  return stored && signInFrom(context, stored.name, onward);
}

export interface Entry {
  readonly identity: ClusterIdentity;
  readonly signIn?: SignIn;
  readonly project?: string;
}

/** A row that is due to be read. It holds only the roles that follow the credentials' own, which an admin may change. */
export const rowOf = (
  { identity: { arn, name, region, account }, signIn, project }: Entry,
  now: number,
  onward: SignIn["roles"] = [],
): ClusterRow => ({
  arn,
  name,
  region,
  account,
  project: project ?? null,
  sign_in: signIn ? JSON.stringify({ name: signIn.name, roles: onward.map(({ arn }) => ({ arn })) }) : null,
  status: null,
  status_at: null,
  due_at: now,
  created_at: now,
});

/** Gives whether the cluster is new. Of one that is not, it only fills in a missing project. */
export async function enrol(db: Database, entry: Entry, now: number): Promise<boolean> {
  const { name = "", roles = [] } = entry.signIn ?? {};
  const own = await db.selectFrom("credentials").select("role_arn").where("name", "=", name).executeTakeFirst();
  const row = rowOf(entry, now, roles.slice(own?.role_arn ? 1 : 0));
  const adding = db.insertInto("clusters").values(row);
  const added = await adding
    .onConflict((conflict) => conflict.doNothing())
    .returning("arn")
    .executeTakeFirst();
  if (!added && row.project) {
    const same = db.updateTable("clusters").where("arn", "=", row.arn);
    await same.set({ project: row.project }).where("project", "is", null).execute();
  }
  return !!added;
}
