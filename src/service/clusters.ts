import { sql } from "kysely";
import type { z } from "zod";
import type { ClusterReply, ClustersQuery, discovery } from "../api/clusters.ts";
import { type Page, pageOf } from "../api/paging.ts";
import { CLUSTER_ARN } from "../api/values.ts";
import type { ClusterName } from "../engine/context.ts";
import { identitiesIn } from "../engine/roster.ts";
import type { Visit } from "../fleet/site.ts";
import { unreachable } from "../fleet/status.ts";
import { DaytwoError } from "../model/errors.ts";
import type { ClusterIdentity } from "../model/live.ts";
import { ACTIVE } from "../model/taskset.ts";
import { registeredAs } from "./credentials.ts";
import { assertCovers } from "./principals.ts";
import {
  type ClusterFilter,
  enrol,
  findRegistered,
  rowOf,
  signInOf,
  storedSignIn,
  storedStatus,
  visibleTo,
} from "./registry.ts";
import { Rejection } from "./rejection.ts";
import type { Call } from "./service.ts";
import { visit, withFreshStatus } from "./statuses.ts";
import { driftsOf } from "./sync/files.ts";
import { type ClusterRow, isoOrNull } from "./tables.ts";

function nameIn({ principal, where }: Call, reference: string): ClusterName {
  const [arn, region, account, name = reference] = CLUSTER_ARN.exec(reference) ?? [];
  if (!arn) return { name, ...where };
  assertCovers(principal, arn);
  if ((where.region ?? region) === region && (where.account ?? account) === account) return { name, region, account };
  throw new DaytwoError(`${arn} is not in the region or account that is given with it. Leave those out.`);
}

interface Located extends ClusterRow {
  readonly registered: boolean;
}

/** The cluster of a name or ARN: a registered one or, failing that, one that the server's own identity reaches. */
export async function locate(call: Call, reference: string): Promise<Located> {
  const named = nameIn(call, reference);
  const row = await findRegistered(call.db, call.principal, named);
  if (row) return { ...row, registered: true };
  return { ...rowOf(await call.confined.reach(named), call.context.clock.now()), registered: false };
}

/** For the engine. */
export async function reachable(call: Call, reference: string): Promise<ClusterName & ClusterIdentity> {
  const row = await locate(call, reference);
  const { name, region, account, arn } = row;
  return { name, region, account, arn, signIn: await signInOf(call.context, row) };
}

export const visitCluster = async <T>(call: Call, reference: string, look: (visit: Visit) => Promise<T>): Promise<T> =>
  visit(call, await locate(call, reference), look);

async function repliesOf({ db }: Call, rows: readonly (ClusterRow | Located)[]): Promise<ClusterReply[]> {
  if (rows.length === 0) return [];
  const arns = rows.map(({ arn }) => arn);
  const active = await db
    .selectFrom("tasksets")
    .select(["id", "status", "cluster_arn"])
    .where("cluster_arn", "in", arns)
    .where("status", "in", ACTIVE)
    .execute();
  const holders = new Map(active.map(({ cluster_arn, id, status }) => [cluster_arn, { id, status }]));
  const drifts = await driftsOf(db, arns);
  return rows.map((row) => {
    const { arn, name, region, account, project } = row;
    return {
      ...(storedStatus(row) ?? unreachable(name, region, "It has not been read yet.")),
      account,
      arn,
      registered: !("registered" in row) || row.registered,
      project,
      credentials: storedSignIn(row)?.name ?? null,
      statusAt: isoOrNull(row.status_at),
      activeTaskset: holders.get(arn) ?? null,
      drift: drifts.get(arn) ?? null,
    };
  });
}

const replyOf = async (call: Call, row: ClusterRow | Located): Promise<ClusterReply> =>
  (await repliesOf(call, [row]))[0] as ClusterReply;

/** As they were last read, so that a page costs AWS nothing. */
export async function listClusters(call: Call, query: ClustersQuery & ClusterFilter): Promise<Page<ClusterReply>> {
  const { limit, cursor = "" } = query;
  const rows = await visibleTo(call.db, call.principal, query)
    .where(sql<boolean>`(name, arn) > (${cursor.split("/").at(-1)}, ${cursor})`)
    .limit(limit + 1)
    .execute();
  return pageOf(await repliesOf(call, rows), limit, ({ arn }) => arn);
}

export async function showCluster(call: Call, reference: string): Promise<ClusterReply> {
  return replyOf(call, await withFreshStatus(call, await locate(call, reference)));
}

type Registration = z.output<typeof discovery>;

/** Registering a cluster again sets its credentials and project anew. */
export async function register(
  call: Call,
  name: string,
  { credentials, project }: Registration,
): Promise<ClusterReply> {
  const signIn = credentials === undefined ? undefined : await registeredAs(call.context, { name: credentials });
  const { identity } = await call.confined.reach({ name, signIn });
  const row = rowOf({ identity, signIn, project }, call.context.clock.now());
  await call.db
    .insertInto("clusters")
    .values(row)
    .onConflict((conflict) => conflict.column("arn").doUpdateSet({ sign_in: row.sign_in, project: row.project }))
    .execute();
  return replyOf(call, await withFreshStatus(call, row));
}

/** Registers every cluster that an identity sees in one region. Gives the ARNs of those that are new. */
export async function discover(call: Call, { credentials, project }: Registration): Promise<string[]> {
  const signIn = credentials === undefined ? undefined : await registeredAs(call.context, { name: credentials });
  const added: string[] = [];
  for (const identity of await identitiesIn(call.fleet, { ...call.where, ...signIn })) {
    if (await enrol(call.db, { identity, signIn, project }, call.context.clock.now())) added.push(identity.arn);
  }
  return added;
}

/** The cluster itself, and its history, stay as they are. */
export async function deregister(call: Call, reference: string): Promise<ClusterReply> {
  const row = await findRegistered(call.db, call.principal, nameIn(call, reference));
  if (!row) throw new Rejection("missing", `No cluster ${reference} is registered for your token. Check the name.`);
  await call.db.deleteFrom("clusters").where("arn", "=", row.arn).execute();
  return replyOf(call, { ...row, registered: false });
}
