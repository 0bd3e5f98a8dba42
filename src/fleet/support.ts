import { type Cluster, type ClusterVersionInformation, paginateDescribeClusterVersions } from "@aws-sdk/client-eks";
import { collect } from "../aws/paging.ts";
import type { Support } from "../model/fleet.ts";
import type { Site } from "./site.ts";

/** EKS charges $0.60 an hour for a cluster in extended support, and $0.10 before that. */
const EXTRA_USD_PER_HOUR = 0.5;
const DAY_MS = 86_400_000;

/** Every minor that EKS has had or has. */
export async function readCalendar(site: Site): Promise<ClusterVersionInformation[]> {
  const found = await site.shared("calendar", [""], async ({ eks }) => {
    const pages = paginateDescribeClusterVersions({ client: eks }, { includeAll: true });
    return new Map([["", await collect(pages, (page) => page.clusterVersions)]]);
  });
  return found.get("") ?? [];
}

export function supportOf(
  { version, upgradePolicy }: Cluster,
  calendar: readonly ClusterVersionInformation[],
  now: number,
): Support {
  const entry = calendar.find(({ clusterVersion }) => clusterVersion === version);
  const { endOfStandardSupportDate: standard, endOfExtendedSupportDate: extended } = entry ?? {};
  if (!standard || !extended) return { tier: "unknown" };
  const dates = { standardUntil: standard.toISOString(), extendedUntil: extended.toISOString() };
  const daysUntil = (end: Date): number => Math.floor((end.getTime() - now) / DAY_MS);
  if (now < standard.getTime()) return { tier: "standard", ...dates, daysRemaining: daysUntil(standard) };
  if (now >= extended.getTime()) return { tier: "unsupported", ...dates };
  // A cluster that has opted out of extended support pays nothing more. EKS upgrades it instead, at any time now.
  if (upgradePolicy?.supportType === "STANDARD") return { tier: "unsupported", standardUntil: dates.standardUntil };
  return { tier: "extended", ...dates, daysRemaining: daysUntil(extended), extraCostUsdPerHour: EXTRA_USD_PER_HOUR };
}
