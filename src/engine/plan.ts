import type { DesiredCluster } from "../model/desired.ts";
import { DaytwoError } from "../model/errors.ts";
import type { Plan, PlanOptions } from "../model/plan.ts";
import { observeCatalog } from "../observe/catalog.ts";
import { observeCluster } from "../observe/cluster.ts";
import { movedSince } from "../plan/basis.ts";
import { makePlan } from "../plan/make-plan.ts";
import { documentOf, type OutputFormat } from "../spec/write.ts";
import type { Context } from "./context.ts";

/** What it would take to make the cluster as desired. It only reads. */
export async function plan(context: Context, desired: DesiredCluster, options: PlanOptions = {}): Promise<Plan> {
  const { aws, ...found } = await context.reach(desired);
  const live = await observeCluster(aws, found);
  return makePlan(desired, live, await observeCatalog(aws, desired, live, options), options);
}

/** Refuses a plan that was made some time ago, if the cluster has moved under it. */
export async function assertCurrent(context: Context, made: Plan): Promise<void> {
  const { aws, ...found } = await context.reach(made.cluster);
  const moved = movedSince(made, await observeCluster(aws, found));
  if (moved.length === 0) return;
  throw new DaytwoError(
    `The plan is out of date: ${moved.join(" and ")} changed after it was made. Plan again.`,
    "refused",
  );
}

/** A cluster file, as data, for a cluster that has none. */
export async function importCluster(context: Context, name: string, format: OutputFormat): Promise<object> {
  const { aws, ...found } = await context.reach({ name });
  return documentOf(await observeCluster(aws, found), format);
}
