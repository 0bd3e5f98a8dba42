import { paginateListInsights } from "@aws-sdk/client-eks";
import type { Insight } from "../model/catalog.ts";
import type { Aws } from "./clients.ts";
import { collect } from "./paging.ts";

/** What EKS last found when it checked whether the cluster is ready for later versions. */
export async function upgradeInsights({ eks }: Aws, clusterName: string): Promise<Insight[]> {
  const pages = paginateListInsights({ client: eks }, { clusterName, filter: { categories: ["UPGRADE_READINESS"] } });
  return (await collect(pages, (page) => page.insights)).map((insight) => ({
    name: insight.name ?? insight.id ?? "unnamed",
    kubernetesVersion: insight.kubernetesVersion,
    status: insight.insightStatus?.status ?? "UNKNOWN",
    reason: insight.insightStatus?.reason,
    checkedAt: insight.lastRefreshTime?.toISOString(),
  }));
}
