import type { ClusterName, Context } from "../../engine/context.ts";
import {
  assertUpgradable,
  clustersIn,
  planUpgrade,
  type Upgrade,
  type UpgradeOptions,
  type Verification,
  verifyUpgrade,
} from "../../engine/upgrade.ts";
import type { PlanData, TasksetData } from "../../model/data.ts";
import { DaytwoError } from "../../model/errors.ts";
import type { HealthReport } from "../../model/fleet.ts";
import { plural, some } from "../../model/words.ts";
import { carryOut } from "../carry-out.ts";
import { failure } from "../failure.ts";
import { type Ending, EXIT, end, show, streamFor } from "../output.ts";
import { fleetFor } from "../reading.ts";
import { renderHealth } from "../render/nodegroups.ts";
import { type ScopeFlags, scopeOf, type TargetFlags, targetsOf } from "../targets.ts";
import { tellScan } from "../tell-scan.ts";
import { withContext } from "../with-context.ts";

interface Flags extends TargetFlags, ScopeFlags, UpgradeOptions {
  readonly allClusters?: boolean;
  readonly accept?: readonly string[];
  readonly yes?: boolean;
  readonly wait: boolean;
  readonly quiet?: boolean;
  readonly healthOnly?: boolean;
  readonly skipVerify?: boolean;
  readonly timeout?: number;
}

/** As `refresh` gives it, with null for no names. */
interface Outcomes {
  readonly cluster: string;
  readonly started: readonly string[] | null;
  readonly skipped: readonly string[] | null;
  readonly customUnmanaged: readonly string[] | null;
  readonly failed: readonly string[] | null;
  readonly verification?: Verification;
  readonly health?: HealthReport;
  readonly plan?: PlanData;
  readonly taskset?: TasksetData;
  readonly error?: string;
}

export async function upgradeCommand(_: unknown, flags: Flags): Promise<number> {
  const { output, operands, nodegroup = [], selector, allClusters, allRegions, regions } = flags;
  const isFleet = selector !== undefined || !!allClusters;
  if (isFleet && flags.cluster)
    throw new DaytwoError("Name the clusters in one way: --cluster, --selector or --all-clusters.");
  if (!isFleet && (allRegions || new Set(regions).size > 1)) {
    throw new DaytwoError("One cluster is in one region. Give that --region, or add --selector or --all-clusters.");
  }
  const [cluster, ...names] = isFleet ? ["", ...new Set([...operands, ...nodegroup])] : targetsOf(flags, Infinity);
  const options = { ...flags, names: names.length > 0 ? names : undefined, whereFound: isFleet, onScan: tellScan };
  assertUpgradable(options);
  if (isFleet) return end(output, await upgradeFleet(options));
  const { code, data } = await withContext(flags, (context) => upgradeOne(context, { name: cluster }, options));
  return end(output, { code, data: (flags.healthOnly && data.health) || data });
}

async function upgradeFleet(flags: Flags): Promise<Ending> {
  const clusters = await clustersIn(fleetFor({ ...flags, kubeconfig: undefined }), scopeOf(flags), flags.names);
  const tell = (text: string): void => show(streamFor(flags.output), text, (tamed) => `${tamed}\n`);
  tell(
    `${plural(clusters.length, "cluster")}, one after another: ${some(
      clusters.map(({ name }) => name),
      30,
    )}.`,
  );
  const onlyLooks = flags.dryRun || flags.healthOnly;
  const rows: object[] = [];
  let worst: number = EXIT.done;
  await withContext({ ...flags, region: undefined }, async (context) => {
    for (const cluster of clusters) {
      const { name, region } = cluster;
      if (worst !== EXIT.done && !onlyLooks) {
        const error = "It was not begun, since the upgrade halted at an earlier cluster.";
        rows.push({
          cluster: name,
          region,
          outcomes: untouched(name),
          healthBlocked: false,
          verifyFailed: false,
          error,
        });
        continue;
      }
      const { code, data } = await upgradeOne(context, cluster, flags).catch((error: unknown) =>
        failure(error, untouched(name)),
      );
      const healthBlocked = data.health?.decision === "BLOCK" && code !== EXIT.done && !data.taskset;
      rows.push({
        cluster: name,
        region,
        outcomes: data,
        healthBlocked,
        verifyFailed: !!data.verification?.issues,
        error: data.error,
      });
      worst ||= code;
      const left = clusters.slice(rows.length).map((each) => each.name);
      if (code !== EXIT.done && !onlyLooks && left.length > 0) {
        show(
          process.stderr,
          `Halted at ${name}. Not begun: ${some(left, 30)}. The same command goes on from here.`,
          String,
        );
      }
    }
  });
  return { code: worst, data: { clusters: rows } };
}

const untouched = (cluster: string): Outcomes => ({
  cluster,
  started: null,
  skipped: null,
  customUnmanaged: null,
  failed: null,
});

const orNull = (names: readonly string[]): readonly string[] | null => (names.length > 0 ? names : null);

function outcomesOf({ subject, skipped, custom, health }: Upgrade, result?: TasksetData | PlanData): Outcomes {
  const taskset = result && "tasks" in result ? result : undefined;
  const targets = (pattern: RegExp): string[] => [
    ...new Set(taskset?.tasks.flatMap(({ target, status }) => (pattern.test(status) ? target : []))),
  ];
  return {
    cluster: subject.cluster,
    started: orNull(targets(/^(?!pending|skipped)/)),
    skipped: orNull(skipped),
    customUnmanaged: orNull(custom),
    failed: orNull(targets(/failed|cancelled|reaped/)),
    health,
    plan: result && "steps" in result ? result : undefined,
    taskset,
  };
}

async function upgradeOne(context: Context, cluster: ClusterName, flags: Flags): Promise<Ending<Outcomes>> {
  const { output, accept, yes, wait, dryRun, healthOnly, timeout, quiet } = flags;
  const stream = streamFor(output);
  const upgrade = await planUpgrade(context, cluster, { ...flags, dryRun: dryRun || healthOnly });
  const { plan, health, objection, custom } = upgrade;
  if (health && (healthOnly || (health.decision !== "PROCEED" && plan.steps.length > 0))) {
    show(
      stream,
      { health, name: cluster.name },
      (data, colors) => `${renderHealth(data.health, colors, `Health of ${data.name}`)}\n`,
    );
  }
  if (healthOnly) return { code: objection ? EXIT.refused : EXIT.done, data: outcomesOf(upgrade) };

  const leftAlone =
    custom.length > 0 && !flags.names
      ? [`Left alone, for their custom images: ${some(custom, 10)}. --ami upgrades those.`]
      : [];
  const terms = { output, accept, asks: !yes, detach: !wait, dryRun, objection, timeout, quiet };
  const { code, data } = await carryOut(context, { ...plan, notes: [...plan.notes, ...leftAlone] }, terms);
  const outcomes = outcomesOf(upgrade, data);
  const { taskset } = outcomes;
  if (code !== EXIT.done) {
    const error = "error" in data ? data.error : (taskset?.reason ?? taskset?.tasks.find((task) => task.error)?.error);
    return { code, data: { ...outcomes, error: error ?? `The taskset is ${taskset?.status}.` } };
  }
  if (!taskset?.id || taskset.status !== "succeeded" || flags.skipVerify) return { code, data: outcomes };

  const verified = { ...outcomes, verification: await verifyUpgrade(upgrade) };
  const { checks = [], issues } = verified.verification;
  show(stream, checks, (lines) => `\n${lines.join("\n")}\n`);
  return issues
    ? failure(new DaytwoError(`The rolls have ended, but not well. ${issues.join(" ")}`), verified)
    : { code, data: verified };
}
