import { capacityFindings } from "../forecast/capacity/findings.ts";
import { forecast } from "../forecast/forecast.ts";
import { type Finding, inOrder, stops, verdictOf } from "../model/finding.ts";
import type { NodeChange } from "../model/node-change.ts";
import type { Plan } from "../model/plan.ts";
import type { CloudFacts } from "../model/snapshot.ts";
import type { Workloads } from "../model/workloads.ts";
import { afterSync } from "./after-sync.ts";
import { nodeRoleFindings } from "./node-role-users.ts";

export const changesOf = ({ steps }: Plan): NodeChange[] => steps.flatMap(({ nodes }) => nodes ?? []);

/** Whether a change bears on AWS's quotas and addresses. */
export const needsRoom = ({ kind }: NodeChange): boolean => kind !== "configure";

/** Whether a step may take pods off their nodes, or leave them none to come back to. */
export const touchesPods = ({ steps }: Plan): boolean =>
  steps.some(({ disruptive, nodes }) => {
    const altered =
      nodes?.kind === "configure" ? [Object.keys(nodes.setLabels), nodes.removeLabels, nodes.addTaints] : [];
    return disruptive || altered.flat().length > 0;
  });

const withFindings = (plan: Plan, findings: readonly Finding[]): Plan => ({
  ...plan,
  findings: inOrder(findings),
  verdict: verdictOf(findings),
});

/** Adds what the steps would do to the pods, each on the result of those before, and whether AWS has room for them. */
export function withForecast(plan: Plan, cloud: CloudFacts | undefined, workloads: Workloads | undefined): Plan {
  const changes = changesOf(plan);
  if (!workloads) return withFindings(plan, [...plan.ownFindings, ...(cloud ? capacityFindings(cloud, changes) : [])]);
  const snapshot = { cluster: plan.cluster, cloud, workloads: afterSync(plan, workloads) };
  const made = forecast(snapshot, changes);
  // New labels and taints that evict nothing are not held up for want of a look at the pods.
  const harmless = !plan.steps.some(({ disruptive }) => disruptive);
  const findings = made.findings.map((finding) =>
    harmless && finding.severity === "unknown" && stops(finding) ? { ...finding, code: "pods-not-checked" } : finding,
  );
  return {
    ...withFindings(plan, [...plan.ownFindings, ...findings, ...nodeRoleFindings(snapshot, changes)]),
    forecast: made,
  };
}
