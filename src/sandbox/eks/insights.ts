import { z } from "zod";
import { NEWEST_MINOR, versionOf } from "../catalog/kubernetes-versions.ts";
import { uuid } from "../cloud/ids.ts";
import { type Routes, route } from "../wire/rest-json.ts";
import { notFound } from "./errors.ts";
import type { AddedInsight, Cluster } from "./records.ts";
import { clusterNamed, ofCluster, pageOf, paging } from "./requests.ts";

const CATEGORY = "UPGRADE_READINESS";
const STANDING_CHECKS = [
  "Cluster health issues",
  "EKS add-on version compatibility",
  "Kubelet version skew",
  "kube-proxy version skew",
];

/** EKS looks only one minor ahead. An added insight takes the place of a standing check of the same name. */
function insightsOf(cluster: Cluster): AddedInsight[] {
  if (cluster.minor >= NEWEST_MINOR) return [];
  const kubernetesVersion = versionOf(cluster.minor + 1);
  const standing = STANDING_CHECKS.map((name): AddedInsight => ({ name, kubernetesVersion, status: "PASSING" }));
  const added = [...cluster.addedInsights].filter((insight) => insight.kubernetesVersion === kubernetesVersion);
  return [...new Map([...standing, ...added].map((insight) => [insight.name, insight])).values()];
}

const idOf = (cluster: Cluster, { name, kubernetesVersion }: AddedInsight): string =>
  uuid(cluster.arn, name, kubernetesVersion);

function summarize(cluster: Cluster, insight: AddedInsight): object {
  const { name, kubernetesVersion, status } = insight;
  const reason = insight.reason ?? (status === "PASSING" ? "No issues detected." : "The check did not pass.");
  return {
    id: idOf(cluster, insight),
    name,
    category: CATEGORY,
    kubernetesVersion,
    description: `Checks whether the cluster is ready for Kubernetes ${kubernetesVersion}: ${name}.`,
    insightStatus: { status, reason },
    lastRefreshTime: cluster.insightsRefreshedAt,
    lastTransitionTime: cluster.createdAt,
  };
}

const filter = z
  .strictObject({
    categories: z.array(z.enum([CATEGORY, "MISCONFIGURATION", "ROLLBACK_READINESS"])),
    kubernetesVersions: z.array(z.string()),
    statuses: z.array(z.enum(["PASSING", "WARNING", "ERROR", "UNKNOWN"])),
  })
  .partial();

const allows = (wanted: readonly string[] | undefined, value: string): boolean =>
  !wanted?.length || wanted.includes(value);

export const insightRoutes: Routes = {
  ListInsights: route(
    "POST /clusters/{clusterName}/insights",
    ofCluster.extend({ ...paging, filter: filter.default({}) }),
    (input, call) => {
      const cluster = clusterNamed(call, input.clusterName);
      const { categories, kubernetesVersions, statuses } = input.filter;
      const found = insightsOf(cluster).filter(
        ({ kubernetesVersion, status }) =>
          allows(categories, CATEGORY) && allows(kubernetesVersions, kubernetesVersion) && allows(statuses, status),
      );
      const [insights, nextToken] = call.page(found, pageOf(input));
      return { insights: insights.map((insight) => summarize(cluster, insight)), nextToken };
    },
  ),

  DescribeInsight: route(
    "GET /clusters/{clusterName}/insights/{id}",
    ofCluster.extend({ id: z.string() }),
    ({ clusterName, id }, call) => {
      const cluster = clusterNamed(call, clusterName);
      const insight = insightsOf(cluster).find((candidate) => idOf(cluster, candidate) === id);
      if (!insight) throw notFound(`No insight found for ID: ${id}`);
      const recommendation = `Resolve what this check finds before upgrading to ${insight.kubernetesVersion}.`;
      return { insight: { ...summarize(cluster, insight), recommendation, additionalInfo: {}, resources: [] } };
    },
  ),

  StartInsightsRefresh: route("POST /clusters/{clusterName}/insights-refresh", ofCluster, ({ clusterName }, call) => {
    const { cloud, action, now: startedAt } = call;
    const cluster = clusterNamed(call, clusterName);
    if (cluster.insightsRefresh.status !== "IN_PROGRESS") {
      cluster.insightsRefresh = { status: "IN_PROGRESS", startedAt };
      const finish = (sabotaged: boolean, endedAt: Date): void => {
        cluster.insightsRefresh = { status: sabotaged ? "FAILED" : "COMPLETED", startedAt, endedAt };
        if (!sabotaged) cluster.insightsRefreshedAt = endedAt;
      };
      cloud.begin(action, finish, cloud.lagMs);
    }
    return { status: "IN_PROGRESS", message: "The insights refresh is in progress." };
  }),

  DescribeInsightsRefresh: route(
    "GET /clusters/{clusterName}/insights-refresh",
    ofCluster,
    ({ clusterName }, call) => clusterNamed(call, clusterName).insightsRefresh,
  ),
};
