import {
  type Category,
  type DeprecationDetail,
  DescribeInsightCommand,
  type InsightResourceDetail,
  type InsightSummary,
  paginateListInsights,
} from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { collect } from "../aws/paging.ts";
import { DaytwoError } from "../model/errors.ts";
import { some } from "../model/words.ts";

/** One of EKS's own checks of a cluster. */
export interface InsightRow {
  readonly id: string;
  readonly name: string;
  readonly category: string;
  readonly status: string;
  readonly statusReason?: string;
  readonly kubernetesVersion?: string;
  readonly lastRefreshTime?: Date;
  readonly description?: string;
}

export interface InsightDetails extends InsightRow {
  readonly recommendation: string;
  readonly resources: readonly string[];
  readonly additionalInfo: Readonly<Record<string, string>>;
  readonly deprecations: readonly DeprecationDetail[];
}

const MIN_ID_PREFIX = 4;

const rowOf = (insight: InsightSummary): InsightRow => ({
  id: insight.id ?? "",
  name: insight.name ?? "",
  category: insight.category ?? "",
  status: insight.insightStatus?.status ?? "UNKNOWN",
  statusReason: insight.insightStatus?.reason,
  kubernetesVersion: insight.kubernetesVersion,
  lastRefreshTime: insight.lastRefreshTime,
  description: insight.description,
});

export async function readInsights({ eks }: Aws, clusterName: string, category?: Category): Promise<InsightRow[]> {
  const pages = paginateListInsights({ client: eks }, { clusterName, filter: category && { categories: [category] } });
  return (await collect(pages, (page) => page.insights)).map(rowOf);
}

const resourceOf = ({ kubernetesResourceUri, arn }: InsightResourceDetail): string =>
  kubernetesResourceUri ?? arn ?? "";

/** `wanted` is an id, the start of one, or a part of a name. */
export async function describeInsight(aws: Aws, clusterName: string, wanted: string): Promise<InsightDetails> {
  const all = await readInsights(aws, clusterName);
  const text = wanted.toLowerCase();
  const byId = all.filter(({ id }) => id === text || (text.length >= MIN_ID_PREFIX && id.startsWith(text)));
  const hits = byId.length > 0 ? byId : all.filter(({ name }) => name.toLowerCase().includes(text));
  const [hit, another] = hits;
  if (!hit || another) {
    const choices = some(
      (hit ? hits : all).map(({ id, name }) => `${id} (${name})`),
      10,
    );
    const next = choices ? `Give one of: ${choices}.` : `${clusterName} has none at all.`;
    throw new DaytwoError(`${hit ? "Several insights match" : "No insight matches"} "${wanted}". ${next}`);
  }
  const reply = await aws.eks.send(new DescribeInsightCommand({ clusterName, id: hit.id }));
  const insight = given(reply.insight, "the insight");
  return {
    ...rowOf(insight),
    recommendation: insight.recommendation ?? "",
    resources: insight.resources?.map(resourceOf) ?? [],
    additionalInfo: insight.additionalInfo ?? {},
    deprecations: insight.categorySpecificSummary?.deprecationDetails ?? [],
  };
}
