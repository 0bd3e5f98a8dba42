import { paginateListInsights } from "@aws-sdk/client-eks";
import { expect, test } from "vitest";
import { everyPage, sandboxOf } from "./harness.ts";
import { cluster } from "./seeds.ts";

const clusterName = "prod";
const listed = ({ eks }, filter = {}) =>
  everyPage(paginateListInsights({ client: eks }, { clusterName, filter }), "insights");

async function described(aws, name) {
  const { id } = (await listed(aws)).find((insight) => insight.name === name);
  return (await aws.eks.describeInsight({ clusterName, id })).insight;
}

test("an added insight is described with its details, and listed by its category", async () => {
  const aws = await sandboxOf(cluster());
  const clientStats = [{ userAgent: "helm", numberOfRequestsLast30Days: 3, lastRequestTime: new Date("2026-06-30") }];
  const details = {
    recommendation: "Move to v1.",
    additionalInfo: { Guide: "https://example.com" },
    resources: [{ kubernetesResourceUri: "/apis/x/v1beta1/things/a", insightStatus: { status: "ERROR" } }],
    categorySpecificSummary: { deprecationDetails: [{ usage: "/apis/x/v1beta1/things", clientStats }] },
  };
  aws.addInsight({ cluster: "prod", name: "Removed APIs", kubernetesVersion: "1.34", status: "ERROR", ...details });
  aws.addInsight({ cluster: "prod", name: "Hybrid nodes", category: "MISCONFIGURATION", status: "WARNING" });

  expect(await described(aws, "Removed APIs")).toMatchObject({ category: "UPGRADE_READINESS", ...details });
  expect(await listed(aws, { categories: ["MISCONFIGURATION"] })).toMatchObject([{ name: "Hybrid nodes" }]);
});

test("the insight on add-ons lists the versions that the next minor takes", async () => {
  const aws = await sandboxOf(cluster());
  const { addons } = await aws.eks.describeAddonVersions({ addonName: "kube-proxy", kubernetesVersion: "1.34" });

  const { categorySpecificSummary } = await described(aws, "EKS add-on version compatibility");

  const { compatibleVersions } = categorySpecificSummary.addonCompatibilityDetails.find(
    ({ name }) => name === "kube-proxy",
  );
  expect(compatibleVersions.sort()).toEqual(addons[0].addonVersions.map(({ addonVersion }) => addonVersion).sort());
});
