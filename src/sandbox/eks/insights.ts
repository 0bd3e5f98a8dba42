import { z } from "zod";
import type { AddonCatalog } from "../catalog/addons.ts";
import { NEWEST_MINOR, versionOf } from "../catalog/kubernetes-versions.ts";
import { uuid } from "../cloud/ids.ts";
import { type Routes, route } from "../wire/rest-json.ts";
import { notFound } from "./errors.ts";
import type { AddedInsight, Cluster } from "./records.ts";
import { clusterNamed, ofCluster, pageOf, paging } from "./requests.ts";

const CATEGORY = "UPGRADE_READINESS";
const ADDON_CHECK = "EKS add-on version compatibility";
const STANDING_CHECKS = ["Cluster health issues", ADDON_CHECK, "Kubelet version skew", "kube-proxy version skew"];

/** EKS looks only one minor ahead. An added insight takes the place of a standing check of the same name. */
function insightsOf(cluster: Cluster): AddedInsight[] {
  const kubernetesVersion = versionOf(cluster.minor + 1);
  const checks = cluster.minor < NEWEST_MINOR ? STANDING_CHECKS : [];
  const standing = checks.map((name): AddedInsight => ({ name, kubernetesVersion, status: "PASSING" }));
  const added = [...cluster.addedInsights].filter(
    (insight) => !insight.kubernetesVersion || (checks.length > 0 && insight.kubernetesVersion === kubernetesVersion),
  );
  return [...new Map([...standing, ...added].map((insight) => [insight.name, insight])).values()];
}

const idOf = (cluster: Cluster, { name, kubernetesVersion }: AddedInsight): string =>
  uuid(cluster.arn, name, kubernetesVersion);

function summarize(cluster: Cluster, insight: AddedInsight): object {
  const { name, kubernetesVersion, status } = insight;
  const reason = insight.reason ?? (status === "PASSING" ? "No issues detected." : "The check did not pass.");
  const goal = kubernetesVersion ? `ready for Kubernetes ${kubernetesVersion}` : "set up correctly";
  return {
    id: idOf(cluster, insight),
    name,
    category: insight.category ?? CATEGORY,
    kubernetesVersion,
    description: insight.description ?? `Checks whether the cluster is ${goal}: ${name}.`,
    insightStatus: { status, reason },
    lastRefreshTime: cluster.insightsRefreshedAt,
    lastTransitionTime: cluster.createdAt,
  };
}

/** For each installed add-on, its versions that run on the next minor. */
function addonCompatibility(catalog: AddonCatalog, { addons, minor }: Cluster): object {
  const addonCompatibilityDetails = [...addons.keys()].map((name) => ({
    name,
    compatibleVersions: catalog.versions(name, minor + 1),
  }));
  return { addonCompatibilityDetails };
}

function describe(catalog: AddonCatalog, cluster: Cluster, insight: AddedInsight): object {
  const { name, kubernetesVersion, additionalInfo = {}, resources = [] } = insight;
  const when = kubernetesVersion ? ` before upgrading to ${kubernetesVersion}` : "";
  return {
    ...summarize(cluster, insight),
    recommendation: insight.recommendation ?? `Resolve what this check finds${when}.`,
    additionalInfo,
    resources,
    categorySpecificSummary:
      insight.categorySpecificSummary ?? (name === ADDON_CHECK ? addonCompatibility(catalog, cluster) : undefined),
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
        ({ category = CATEGORY, kubernetesVersion = "", status }) =>
          allows(categories, category) && allows(kubernetesVersions, kubernetesVersion) && allows(statuses, status),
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
      return { insight: describe(call.cloud.addonCatalog, cluster, insight) };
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
