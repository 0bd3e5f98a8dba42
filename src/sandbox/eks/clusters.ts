import { z } from "zod";
import {
  DEFAULT_MINOR,
  KNOWN_MINORS,
  NEWEST_MINOR,
  newestPatch,
  parseMinor,
  supportDates,
  supportOf,
  versionOf,
} from "../catalog/kubernetes-versions.ts";
import { freeAddresses } from "../limits.ts";
import { formBoolean } from "../wire/form.ts";
import { type Routes, repeated, route } from "../wire/rest-json.ts";
import { invalidParameter } from "./errors.ts";
import type { Cluster } from "./records.ts";
import { clientRequestToken, clusterNamed, idempotent, ofCluster, pageOf, paging } from "./requests.ts";
import { requireIdleCluster, startUpdate } from "./updates.ts";

const PLATFORM_VERSION = "eks.1";
const ADDRESSES_FOR_UPGRADE = 5;

function describeCluster(cluster: Cluster): object {
  const { name, arn, createdAt, endpoint, roleArn, status, tags, kmsKeyArn } = cluster;
  return {
    name,
    arn,
    createdAt,
    endpoint,
    roleArn,
    status,
    tags,
    version: versionOf(cluster.minor),
    platformVersion: PLATFORM_VERSION,
    resourcesVpcConfig: cluster.vpc,
    kubernetesNetworkConfig: { serviceIpv4Cidr: cluster.serviceCidr, ipFamily: "ipv4" },
    certificateAuthority: { data: cluster.certificateAuthority },
    identity: { oidc: { issuer: cluster.oidcIssuer } },
    encryptionConfig: kmsKeyArn && [{ resources: ["secrets"], provider: { keyArn: kmsKeyArn } }],
    accessConfig: { authenticationMode: cluster.authenticationMode },
    upgradePolicy: { supportType: cluster.supportType },
    computeConfig: cluster.computeConfig,
    health: { issues: cluster.issues },
  };
}

function describeVersion(minor: number): object {
  return {
    clusterVersion: versionOf(minor),
    clusterType: "eks",
    defaultPlatformVersion: PLATFORM_VERSION,
    defaultVersion: minor === DEFAULT_MINOR,
    ...supportDates(minor),
    status: supportOf(minor).toLowerCase().replace("_", "-"),
    versionStatus: supportOf(minor),
    kubernetesPatchVersion: `${versionOf(minor)}.${newestPatch(minor)}`,
  };
}

function checkUpgrade(cluster: Cluster, version: string): void {
  const present = versionOf(cluster.minor);
  const minor = parseMinor(version);
  if (minor === undefined || minor > NEWEST_MINOR) throw invalidParameter(`unsupported Kubernetes version ${version}`);
  if (minor === cluster.minor) throw invalidParameter(`Cluster is already at the desired version ${version}`);
  if (minor !== cluster.minor + 1) {
    throw invalidParameter(`Unsupported Kubernetes minor version update from ${present} to ${version}`);
  }
  const lagging = [...cluster.nodeGroups.values()].filter(({ image }) => image.minor < cluster.minor);
  if (lagging.length > 0) {
    const names = lagging.map(({ name }) => name).join(", ");
    throw invalidParameter(
      `Nodegroups [${names}] must be updated to match cluster version ${present} before updating cluster version`,
    );
  }
}

export const clusterRoutes: Routes = {
  ListClusters: route("GET /clusters", z.strictObject({ ...paging, include: repeated.optional() }), (input, call) => {
    const [clusters, nextToken] = call.page([...call.region.clusters.keys()].sort(), pageOf(input));
    return { clusters, nextToken };
  }),

  DescribeCluster: route("GET /clusters/{clusterName}", ofCluster, ({ clusterName }, call) => ({
    cluster: describeCluster(clusterNamed(call, clusterName)),
  })),

  DescribeClusterVersions: route(
    "GET /cluster-versions",
    z.strictObject({
      ...paging,
      clusterType: z.literal("eks").optional(),
      defaultOnly: formBoolean.optional(),
      includeAll: formBoolean.optional(),
      clusterVersions: repeated.optional(),
      versionStatus: z.enum(["STANDARD_SUPPORT", "EXTENDED_SUPPORT", "UNSUPPORTED"]).optional(),
    }),
    (input, call) => {
      const { defaultOnly, includeAll, clusterVersions, versionStatus } = input;
      const found = KNOWN_MINORS.toReversed()
        .filter((minor) => includeAll || clusterVersions || versionStatus || supportOf(minor) !== "UNSUPPORTED")
        .filter((minor) => !defaultOnly || minor === DEFAULT_MINOR)
        .filter((minor) => !clusterVersions || clusterVersions.includes(versionOf(minor)))
        .filter((minor) => !versionStatus || supportOf(minor) === versionStatus);
      const [minors, nextToken] = call.page(found, pageOf(input));
      return { clusterVersions: minors.map(describeVersion), nextToken };
    },
  ),

  // `force` overrides only the gate on insights, which EKS does not enforce for upgrades.
  UpdateClusterVersion: route(
    "POST /clusters/{clusterName}/updates",
    ofCluster.extend({ version: z.string(), force: z.boolean().optional(), clientRequestToken }),
    idempotent(({ clusterName, version }, call) => {
      const cluster = clusterNamed(call, clusterName);
      requireIdleCluster(cluster);
      checkUpgrade(cluster, version);
      return startUpdate(call, cluster, {
        type: "VersionUpdate",
        params: { Version: version, PlatformVersion: PLATFORM_VERSION },
        finish(sabotaged) {
          const { region } = call;
          const subnets = cluster.vpc.subnetIds.flatMap((id) => region.subnets.get(id) ?? []);
          const full = subnets.filter((subnet) => sabotaged || freeAddresses(region, subnet) < ADDRESSES_FOR_UPGRADE);
          if (full.length > 0) {
            const message = "The cluster's subnets do not have enough free IP addresses for the update.";
            return { code: "InsufficientFreeAddresses", message, resourceIds: full.map(({ id }) => id) };
          }
          cluster.minor += 1;
          return undefined;
        },
      });
    }),
  ),
};
