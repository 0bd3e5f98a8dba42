import { z } from "zod";
import type { Cloud } from "../cloud/cloud.ts";
import { uuid } from "../cloud/ids.ts";
import type { Region } from "../cloud/region.ts";
import { type Routes, route } from "../wire/rest-json.ts";
import type { Call } from "../wire/service.ts";
import { inUse, invalidParameter, invalidRequest, notFound } from "./errors.ts";
import type { AccessEntry, Cluster } from "./records.ts";
import { clientRequestToken, clusterNamed, idempotent, ofCluster, pageOf, paging, tags } from "./requests.ts";

const POLICY = /^arn:[\w-]+:eks::aws:cluster-access-policy\/Amazon\w+Policy$/;
const ENTRY = "/clusters/{clusterName}/access-entries/{principalArn}";
const ofEntry = ofCluster.extend({ principalArn: z.string() });

export function addAccessEntry(
  cloud: Cloud,
  region: Region,
  cluster: Cluster,
  wanted: Pick<AccessEntry, "principalArn"> & Partial<AccessEntry>,
): AccessEntry {
  const createdAt = cloud.now();
  const { principalArn, type = "STANDARD" } = wanted;
  const [, kind = "role", name = ""] = /:(role|user)\/(?:.*\/)?([^/]+)$/.exec(principalArn) ?? [];
  const id = uuid(cluster.arn, principalArn, createdAt.getTime());
  const session = `arn:${region.partition}:sts::${region.account}:assumed-role/${name}/{{SessionName}}`;
  const isNode = type !== "STANDARD";
  const person = kind === "role" ? session : principalArn;
  const entry = {
    arn: region.arn("eks", `access-entry/${cluster.name}/${kind}/${region.account}/${name}/${id}`),
    principalArn,
    principal: cloud.roles.get(principalArn),
    type,
    username: wanted.username ?? (isNode ? "system:node:{{EC2PrivateDNSName}}" : person),
    kubernetesGroups: wanted.kubernetesGroups ?? (isNode ? ["system:nodes"] : []),
    tags: wanted.tags ?? {},
    createdAt,
    policies: new Map(),
  };
  cluster.accessEntries.set(principalArn, entry);
  return entry;
}

function clusterWithEntries(call: Call, name: string): Cluster {
  const cluster = clusterNamed(call, name);
  if (cluster.authenticationMode !== "CONFIG_MAP") return cluster;
  throw invalidRequest(
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
  );
}

function entryNamed(call: Call, { clusterName, principalArn }: z.output<typeof ofEntry>): AccessEntry {
  const entry = clusterWithEntries(call, clusterName).accessEntries.get(principalArn);
  if (entry) return entry;
  throw notFound("The specified principalArn could not be found. You can view your available access entries.");
}

function describeEntry(clusterName: string, { arn, policies: _, principal: __, ...entry }: AccessEntry): object {
  return { ...entry, clusterName, accessEntryArn: arn, modifiedAt: entry.createdAt };
}

/** Of other accounts, and of users, the sandbox knows nothing. */
function isPrincipal({ cloud, region, now }: Call, arn: string): boolean {
  if (!arn.startsWith(region.iamArn("role/"))) return /^arn:[\w-]+:iam::\d{12}:(role|user)\/./.test(arn);
  const role = cloud.roles.get(arn);
  return !!role && role.visibleAt <= now;
}

const creation = ofEntry.extend({
  type: z
    .enum(["STANDARD", "EC2_LINUX", "EC2_WINDOWS", "EC2", "FARGATE_LINUX", "HYBRID_LINUX", "HYPERPOD_LINUX"])
    .default("STANDARD"),
  username: z.string().optional(),
  kubernetesGroups: z.array(z.string()).optional(),
  tags: tags.optional(),
  clientRequestToken,
});

export const accessEntryRoutes: Routes = {
  CreateAccessEntry: route(
    "POST /clusters/{clusterName}/access-entries",
    creation,
    idempotent((input, call) => {
      const { clusterName, principalArn, type, username, kubernetesGroups = [] } = input;
      const cluster = clusterWithEntries(call, clusterName);
      if (!isPrincipal(call, principalArn)) {
        throw invalidParameter("The specified principalArn is invalid: invalid principal.");
      }
      if (type !== "STANDARD" && !principalArn.startsWith(call.region.iamArn("role/"))) {
        throw invalidParameter(`An access entry of type ${type} needs a role of the cluster's own account.`);
      }
      if (type !== "STANDARD" && (username || kubernetesGroups.length > 0)) {
        throw invalidParameter(`Setting a username or kubernetesGroups is not allowed when the type is ${type}.`);
      }
      const reserved = kubernetesGroups.find((name) => name.startsWith("system:"));
      if (reserved)
        throw invalidParameter(`The kubernetes group name ${reserved} is invalid, it cannot start with system:`);
      if (cluster.accessEntries.has(principalArn)) {
        throw inUse("The specified access entry resource is already in use on this cluster.");
      }
      return { accessEntry: describeEntry(clusterName, addAccessEntry(call.cloud, call.region, cluster, input)) };
    }),
  ),

  DescribeAccessEntry: route(`GET ${ENTRY}`, ofEntry, (input, call) => ({
    accessEntry: describeEntry(input.clusterName, entryNamed(call, input)),
  })),

  ListAccessEntries: route(
    "GET /clusters/{clusterName}/access-entries",
    ofCluster.extend({ ...paging, associatedPolicyArn: z.string().optional() }),
    ({ clusterName, associatedPolicyArn: policy, ...input }, call) => {
      const all = [...clusterWithEntries(call, clusterName).accessEntries.values()];
      const found = all.filter(({ policies }) => !policy || policies.has(policy)).map((entry) => entry.principalArn);
      const [accessEntries, nextToken] = call.page(found.sort(), pageOf(input));
      return { accessEntries, nextToken };
    },
  ),

  DeleteAccessEntry: route(`DELETE ${ENTRY}`, ofEntry, (input, call) => {
    clusterNamed(call, input.clusterName).accessEntries.delete(entryNamed(call, input).principalArn);
    return {};
  }),

  AssociateAccessPolicy: route(
    `POST ${ENTRY}/access-policies`,
    ofEntry.extend({
      policyArn: z.string(),
      accessScope: z.strictObject({
        type: z.enum(["cluster", "namespace"]),
        namespaces: z.array(z.string()).default([]),
      }),
    }),
    ({ policyArn, accessScope, ...names }, call) => {
      const { type, policies } = entryNamed(call, names);
      if (!POLICY.test(policyArn)) throw notFound("The specified policyArn could not be found.");
      if (type !== "STANDARD" && type !== "EC2") {
        throw invalidParameter(`This operation cannot be performed on an access entry of type ${type}.`);
      }
      if ((accessScope.type === "namespace") !== accessScope.namespaces.length > 0) {
        throw invalidParameter("Namespaces must be given with a scope of type namespace, and with no other.");
      }
      policies.set(policyArn, { accessScope, associatedAt: call.now });
      return { ...names, associatedAccessPolicy: { policyArn, ...policies.get(policyArn), modifiedAt: call.now } };
    },
  ),

  ListAssociatedAccessPolicies: route(`GET ${ENTRY}/access-policies`, ofEntry.extend(paging), (input, call) => {
    const all = [...entryNamed(call, input).policies].map(([policyArn, policy]) => ({ policyArn, ...policy }));
    const [associatedAccessPolicies, nextToken] = call.page(all, pageOf(input));
    return { clusterName: input.clusterName, principalArn: input.principalArn, associatedAccessPolicies, nextToken };
  }),
};
