import { type Expression, type Kysely, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import type { Clock } from "../model/clock.ts";
import { groupBy } from "../model/maps.ts";
import { ACTIVE, type Taskset, type TasksetStatus } from "../model/taskset.ts";
import { happeningOf } from "./events.ts";
import { storedTask, tasksetOf } from "./rows.ts";
import { TASKSET_COLUMNS, type Tables } from "./schema.ts";

export interface Filter {
  readonly id?: string;
  readonly active?: boolean;
  readonly status?: TasksetStatus;
  /** The ARN of a cluster, for the taskset that holds it, or for all of its tasksets. */
  readonly activeOn?: string;
  readonly arn?: string;
  /** Patterns, of which the cluster's ARN has to match one. */
  readonly within?: readonly string[];
  /** A cluster's name. */
  readonly cluster?: string;
  readonly region?: string;
  readonly account?: string;
  /** Only those that had not ended before this time. */
  readonly since?: number;
  /** Only those that have made no progress from this time on, or are being ended. */
  readonly stalledSince?: number;
  readonly detached?: boolean;
  /** Only those that come after the taskset of this id in the list. */
  readonly below?: string;
  readonly limit?: number;
}

/** Both databases limit the parameters of a query. */
const IDS_AT_ONCE = 500;

/** Whether a column matches one of some patterns, in which `*` stands for any text. */
export function matchesAny(column: string, patterns: readonly string[]): Expression<SqlBool> {
  const likes = patterns.map((pattern) => pattern.replace(/[!%_]/g, "!$&").replaceAll("*", "%"));
  const tests = likes.map((like) => sql`${sql.ref(column)} like ${like} escape '!'`);
  return sql<SqlBool>`(${sql.join([...tests, sql`1 = 0`], sql` or `)})`;
}

export const newestOn = (db: Kysely<Tables>, arn: string): SelectQueryBuilder<Tables, "tasksets", { id: string }> =>
  db.selectFrom("tasksets").select("id").where("cluster_arn", "=", arn).orderBy("serial", "desc").limit(1);

/** The tasksets that a filter lets through, in no order. */
export function filtered(db: Kysely<Tables>, filter: Filter): SelectQueryBuilder<Tables, "tasksets", object> {
  const { id, activeOn, active, status, arn, within, cluster, region, account, since, stalledSince, below } = filter;
  let query = db.selectFrom("tasksets");
  if (id !== undefined) query = query.where("id", "=", id);
  if (activeOn) query = query.where("cluster_arn", "=", activeOn);
  if (activeOn || active) query = query.where("status", "in", ACTIVE);
  if (active === false) query = query.where("status", "not in", ACTIVE);
  if (status) query = query.where("status", "=", status);
  if (arn) query = query.where("cluster_arn", "=", arn);
  if (within) query = query.where(matchesAny("cluster_arn", within));
  if (cluster) query = query.where("cluster_name", "=", cluster);
  if (region) query = query.where("region", "=", region);
  if (account) query = query.where("account", "=", account);
  if (since) query = query.where((eb) => eb("finished_at", "is", null).or("finished_at", ">=", since));
  if (stalledSince !== undefined) {
    query = query.where((eb) => eb("progress_at", "<", stalledSince).or("ending", "is not", null));
  }
  if (filter.detached) query = query.where("detached", "=", 1).where("status", "=", "running");
  if (below) query = query.where(sql<SqlBool>`(serial, id) < (select serial, id from tasksets where id = ${below})`);
  return query;
}

/** Newest first. */
export async function listTasksets(db: Kysely<Tables>, filter: Filter, clock: Clock): Promise<Taskset[]> {
  const query = filtered(db, filter).select(TASKSET_COLUMNS).orderBy("serial", "desc").orderBy("id", "desc");
  const rows = await (filter.limit ? query.limit(filter.limit) : query).execute();
  const tasksets: Taskset[] = [];
  for (let part = rows.splice(0, IDS_AT_ONCE); part.length > 0; part = rows.splice(0, IDS_AT_ONCE)) {
    const ids = part.map(({ id }) => id);
    const byTaskset = <Row extends { taskset_id: string }>(all: Row[]): Map<string, Row[]> =>
      groupBy(all, ({ taskset_id }) => taskset_id);
    const tasks = byTaskset(
      await db.selectFrom("tasks").selectAll().where("taskset_id", "in", ids).orderBy("position").execute(),
    );
    const events = byTaskset(
      await db.selectFrom("events").selectAll().where("taskset_id", "in", ids).orderBy("position").execute(),
    );
    for (const row of part) {
      const history = events.get(row.id)?.map(happeningOf) ?? [];
      tasksets.push(tasksetOf(row, tasks.get(row.id)?.map(storedTask) ?? [], history, clock.now()));
    }
  }
  return tasksets;
}
