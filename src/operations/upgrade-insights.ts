import { DescribeInsightsRefreshCommand, StartInsightsRefreshCommand } from "@aws-sdk/client-eks";
import { hasTrouble, unlessMissing } from "../aws/errors.ts";
import { upgradeInsights } from "../aws/insights.ts";
import type { Insight } from "../model/catalog.ts";
import { type Finding, stopping } from "../model/finding.ts";
import type { UpdateMemo } from "./framework/eks-update.ts";
import { type Move, type TaskContext, waiting } from "./framework/task.ts";

// EKS finds what an upgrade would break, but does not stop the upgrade for it. So daytwo does.

/** After this long, the taskset pauses with insights that may be out of date. */
const REFRESH_TIMEOUT_MS = 15 * 60_000;

const SEVERITIES: Readonly<Record<string, Finding["severity"]>> = { ERROR: "risk", WARNING: "note" };

/** The plan answers this one itself: it moves each add-on straight after the hop that strands it, or is refused. */
const ADDON_COMPATIBILITY = /add-on version compatibility/i;

export function insightFindings(insights: readonly Insight[], versions: readonly string[]): Finding[] {
  return insights.flatMap(({ name, status, reason, checkedAt, kubernetesVersion: version = versions[0] ?? "" }) => {
    if (status === "PASSING" || !versions.includes(version)) return [];
    const slug = name
      .toLowerCase()
      .match(/[a-z0-9.]+/g)
      ?.join("-");
    const age = checkedAt ? `, as of ${checkedAt.slice(0, 16).replace("T", " ")} UTC` : "";
    const answered = ADDON_COMPATIBILITY.test(name);
    const lingers = /API/.test(name) ? " A removed API shows for 30 days after its last use." : "";
    return {
      code: "upgrade-insight",
      severity: answered ? "note" : (SEVERITIES[status] ?? "unknown"),
      objects: [`${version}/${slug}`],
      message: `EKS's insight "${name}" for ${version} is ${status}${age}${reason ? `: ${reason}` : "."}`,
      fix: answered
        ? "The plan updates such add-ons straight after the hop."
        : `Fix it, then run \`aws eks start-insights-refresh\`.${lingers}`,
    };
  });
}

export interface GateMemo extends UpdateMemo {
  /** When the refresh was asked for. */
  readonly refreshAskedAt?: number;
}

/**
 * Has EKS check again, just before a hop. It does so by itself only daily, and so knows nothing yet of a second hop.
 * Gives a move while the upgrade may not start.
 */
export async function insightGate(
  context: TaskContext<unknown, GateMemo>,
  version: string,
): Promise<Move | { waived: boolean }> {
  const { aws, cluster, memo, accepted, now, remember } = context;
  const clusterName = cluster.name;
  const refreshing = waiting(`EKS is checking whether the cluster is ready for ${version}`);
  const status = async (): Promise<string | undefined> =>
    (await unlessMissing(aws.eks.send(new DescribeInsightsRefreshCommand({ clusterName }))))?.status;
  const findings: Finding[] = [];
  const stale = (why: string): Finding => ({
    code: "upgrade-insights-stale",
    severity: "risk",
    objects: [version],
    message: `EKS did not refresh its upgrade insights for ${version}, so they may be missing or old. ${why}`,
    fix: "Resume to try again.",
  });

  if (memo.refreshAskedAt === undefined) {
    await remember(memo);
    try {
      await aws.eks.send(new StartInsightsRefreshCommand({ clusterName }));
    } catch (error) {
      if (!hasTrouble(error, "rejected", "denied")) throw error;
      // One that is under way already, perhaps from before a crash, does as well.
      if (error.trouble === "denied" || (await status()) !== "IN_PROGRESS") findings.push(stale(error.message));
    }
    if (findings.length === 0) {
      await remember({ ...memo, refreshAskedAt: now });
      return refreshing;
    }
  } else {
    const state = await status();
    if (state !== "COMPLETED" && state !== "FAILED" && now - memo.refreshAskedAt < REFRESH_TIMEOUT_MS)
      return refreshing;
    if (state !== "COMPLETED") findings.push(stale(state === "FAILED" ? "The refresh failed." : "It took too long."));
  }

  const found = insightFindings(await upgradeInsights(aws, clusterName), [version]);
  const unaccepted = stopping([...findings, ...found], accepted);
  if (unaccepted.length === 0) return { waived: stopping(found).length > 0 };
  await remember({ ...memo, refreshAskedAt: undefined });
  return {
    status: "paused",
    reason: `The upgrade to ${version} has findings that were not accepted.`,
    findings: unaccepted,
  };
}
