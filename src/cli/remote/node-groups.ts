import type { PlanData, TasksetData } from "../../model/data.ts";
import { DaytwoError } from "../../model/errors.ts";
import { carryOut, showPlan, type Terms } from "../carry-out.ts";
import type { ScaleFlags } from "../commands/nodegroup-scale.ts";
import { failure } from "../failure.ts";
import { type Ending, EXIT, end, warn } from "../output.ts";
import { groupOf, type TargetFlags, targetsOf } from "../targets.ts";
import type { UpgradeFlags } from "../upgrading/cluster.ts";
import { errorOf, rollsOf } from "../upgrading/outcomes.ts";
import { requireServer, segment } from "./client.ts";
import { ServerFailure } from "./failures.ts";
import { onceFree, remoteProposal, storedPlan } from "./proposal.ts";
import { shownPlanOf } from "./replies.ts";

// With a server set, these never change a cluster from this machine, which would pass by the server's lock on it.

function refuseFlags(flags: object, next: string, ...names: string[]): void {
  const given = Object.entries(flags).find(([name, value]) => names.includes(name) && value !== undefined);
  const flag = given?.[0].replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (flag) throw new DaytwoError(`--${flag} does not go with a server. ${next}`);
}

async function direct(
  flags: TargetFlags,
  [cluster, group, change]: readonly [string, string, "scale" | "upgrade"],
  wish: object,
  termsFor: (plan: PlanData) => Terms,
): Promise<Ending<TasksetData | (PlanData & { error?: string })>> {
  const client = requireServer(flags);
  const path = `clusters/${segment(cluster)}/nodegroups/${segment(group)}/${change}`;
  const sending = { query: { region: flags.region, account: flags.account }, body: { ...wish, dryRun: true } };
  try {
    const plan = await onceFree(client, flags, () => client.post(path, storedPlan, sending));
    return await carryOut(remoteProposal(client, plan, flags), termsFor(plan));
  } catch (error) {
    // The health check has objected.
    if (!(error instanceof ServerFailure && error.plan)) throw error;
    const plan = shownPlanOf(error.plan);
    showPlan(flags.output, plan);
    return failure(error, plan);
  }
}

const NO_TIMEOUT = "Use --expiry, or `daytwo taskset cancel`.";

export async function scaleCommand(_: unknown, flags: ScaleFlags): Promise<number> {
  const { output, accept, yes, dryRun, desired, min, max, healthCheck, forceEviction, drainTimeout } = flags;
  const [cluster, name] = groupOf(flags);
  refuseFlags(flags, NO_TIMEOUT, "timeout", "opTimeout");
  refuseFlags(flags, "Leave it out. `daytwo nodegroup list --check-readiness` counts the Ready nodes.", "wait");
  refuseFlags(
    flags,
    "Leave it out. The forecast takes the budgets in, and `daytwo nodegroup pdbs` lists them.",
    "checkPdbs",
  );
  if ((desired ?? min ?? max) === undefined)
    throw new DaytwoError("Give a size: at least one of --desired, --min and --max.");
  if (healthCheck) warn("A server checks the health only beforehand, and only to stop a scale-down.");

  const wish = { desired, min, max, healthCheck, forceEviction, drainTimeout };
  const termsFor = ({ steps }: PlanData): Terms => ({
    output,
    accept,
    dryRun,
    asks: !yes && steps.some(({ disruptive }) => disruptive),
  });
  return end(output, await direct(flags, [cluster, name, "scale"], wish, termsFor));
}

export async function upgradeCommand(_: unknown, flags: TargetFlags & UpgradeFlags): Promise<number> {
  const { output, accept, yes, wait, dryRun, quiet, version, release, ami, skipHealthCheck, requireHealthy } = flags;
  const oneAtATime = "A server upgrades one named group at a time. Name it, or apply a cluster file.";
  refuseFlags(flags, oneAtATime, "selector", "allClusters", "allRegions", "parallel");
  refuseFlags(flags, NO_TIMEOUT, "timeout");
  refuseFlags(flags, "Use --dry-run, which is refused if the health would stop the upgrade.", "healthOnly");
  const [cluster, name, another] = targetsOf(flags, Infinity);
  if (name === undefined || another !== undefined || new Set(flags.regions).size > 1) throw new DaytwoError(oneAtATime);
  if (wait && !dryRun && !flags.skipVerify) {
    warn(
      "A server holds the pods to the forecast, but does not verify the group afterwards. --skip-verify accepts that.",
    );
  }

  const { forceEviction, drainTimeout } = flags;
  const wish = { version, release, ami, skipHealthCheck, requireHealthy, forceEviction, drainTimeout };
  const terms = { output, accept, dryRun, quiet, asks: !yes, detach: !wait };
  const { code, data } = await direct(flags, [cluster, name, "upgrade"], wish, () => terms);
  const isIdle = ("tasks" in data ? data.tasks : data.steps).length === 0;
  const error = code === EXIT.done ? undefined : errorOf(data);
  return end(output, { code, data: { ...rollsOf(cluster, data), skipped: isIdle ? [name] : null, error } });
}
