import fc from "fast-check";
import { expect } from "vitest";
import { deployment } from "../sandbox/manifests.ts";
import { addonMaker, blueprint } from "../support/blueprints.ts";
import { cluster, rafay } from "../support/files.ts";
import { tagsOf } from "../support/templates.ts";

// One edit for each thing that daytwo can change, to be drawn in any combination, so that they meet in one plan.

const [SG, OTHER_SG] = ["sg-0aaaaaaaaaaaaaaaa", "sg-0bbbbbbbbbbbbbbbb"];
const [AMI, OTHER_AMI] = ["ami-0aaaaaaaaaaaaaaaa", "ami-0bbbbbbbbbbbbbbbb"];
const KEY = "arn:aws:kms:us-west-2:111122223333:key/11111111-2222-3333-4444-555555555555";
const TOLERATION = { key: "dedicated", operator: "Exists" };
const one = { desiredCapacity: 1, minSize: 0, maxSize: 3 };
const none = { ...one, desiredCapacity: 0 };

/** What both files start from. `spare` makes the sandbox have what the edits refer to. */
const base = () => ({
  version: "1.33",
  body: {},
  spec: { labels: { env: "dev" }, cloudCredentials: "old", blueprintConfig: { name: "minimal" } },
  web: {
    name: "web",
    ...one,
    version: "1.32",
    amiFamily: "Bottlerocket",
    securityGroups: { attachIDs: [SG] },
    tags: { a: "1" },
  },
  baked: { name: "baked", ...none, ami: AMI },
  spare: { name: "spare", ...none, ami: OTHER_AMI, securityGroups: { attachIDs: [OTHER_SG] } },
  own: {
    name: "own",
    ...one,
    version: "1.32",
    tags: { a: "1", b: "1" },
    instancesDistribution: { instanceTypes: ["m5.large"] },
  },
  ownBaked: { name: "own-baked", ...none, ami: AMI },
});

async function scalingGroup({ autoScaling }, name) {
  const Filters = [{ Name: "tag-value", Values: [name] }];
  return (await autoScaling.describeAutoScalingGroups({ Filters })).AutoScalingGroups[0];
}
const clusterTag = async (world, key) => (await world.cluster()).tags[`daytwo.io/${key}`];
const agent = (world) => world.kube.get("/apis/apps/v1/namespaces/shop/deployments/agent");
const withBlueprint = { spec: { blueprintConfig: { name: "base", version: "v1" } } };

/** For each: what it lays over the file, how to read it back without daytwo, and what that has to give. */
export const EDITS = {
  // A group that is pinned behind the control plane would refuse the upgrade.
  "cluster version": [{ version: "1.34", web: { version: "1.33" } }, async (w) => (await w.cluster()).version, "1.34"],
  endpoints: [
    {
      body: {
        vpc: { clusterEndpoints: { privateAccess: true, publicAccess: true }, publicAccessCIDRs: ["1.2.3.0/24"] },
      },
    },
    async (w) => (await w.cluster()).resourcesVpcConfig,
    { endpointPrivateAccess: true, publicAccessCidrs: ["1.2.3.0/24"] },
  ],
  encryption: [
    { body: { secretsEncryption: { keyARN: KEY, encryptExistingSecrets: true } } },
    async (w) => (await w.cluster()).encryptionConfig,
    [{ provider: { keyArn: KEY } }],
  ],
  oidc: [
    { body: { iam: { withOIDC: true } } },
    async (w) => (await w.iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList.length,
    1,
  ],
  "cluster labels": [{ spec: { labels: { env: "prod" } } }, (w) => clusterTag(w, "label/env"), "prod"],
  credentials: [{ spec: { cloudCredentials: "new" } }, (w) => clusterTag(w, "credentials"), "new"],
  blueprint: [withBlueprint, agent, { status: { readyReplicas: 1 } }],
  placement: [
    { spec: { ...withBlueprint.spec, systemComponentsPlacement: { tolerations: [TOLERATION] } } },
    async (w) => (await agent(w)).spec.template.spec.tolerations,
    [TOLERATION],
  ],
  "add-ons": [
    { body: { addons: [{ name: "metrics-server" }, { name: "coredns", configurationValues: "replicaCount: 3" }] } },
    async (w) => [(await w.addon("metrics-server")).status, (await w.addon("coredns")).configurationValues],
    ["ACTIVE", "replicaCount: 3"],
  ],
  "new managed group": [{ added: { name: "added", ...one } }, (w) => w.group("added"), { status: "ACTIVE" }],
  "new self-managed group": [
    { ownAdded: { name: "own-added", ...one } },
    (w) => scalingGroup(w, "own-added"),
    { DesiredCapacity: 1 },
  ],
  "deleted managed group": [
    { spare: null },
    (w) => w.group("spare").catch(({ name }) => name),
    "ResourceNotFoundException",
  ],
  "deleted self-managed group": [{ ownBaked: null }, (w) => scalingGroup(w, "own-baked"), undefined],
  "managed size": [{ web: { desiredCapacity: 2 } }, (w) => w.group("web"), { scalingConfig: { desiredSize: 2 } }],
  "self-managed size": [{ own: { desiredCapacity: 0 } }, (w) => scalingGroup(w, "own"), { DesiredCapacity: 0 }],
  "labels and taints": [
    { web: { labels: { tier: "web" }, taints: [{ key: "x", effect: "PreferNoSchedule" }] } },
    (w) => w.group("web"),
    { labels: { tier: "web" }, taints: [{ key: "x" }] },
  ],
  "managed tags": [{ web: { tags: { a: "2" } } }, (w) => w.group("web"), { tags: { a: "2" } }],
  "self-managed tags": [
    { own: { tags: { a: "2" } } },
    async (w) => Object.entries(tagsOf(await scalingGroup(w, "own"))).filter(([key]) => key.length === 1),
    [["a", "2"]],
  ],
  repair: [
    { web: { nodeRepairConfig: { enabled: true } } },
    (w) => w.group("web"),
    { nodeRepairConfig: { enabled: true } },
  ],
  bottlerocket: [
    { web: { bottlerocket: { settings: { motd: "hello" } } } },
    async (w) => atob((await w.templateOf("web")).UserData),
    expect.stringContaining('motd = "hello"'),
  ],
  "security groups": [
    { web: { securityGroups: { attachIDs: [OTHER_SG] } } },
    async (w) => (await w.templateOf("web")).SecurityGroupIds.filter((id) => [SG, OTHER_SG].includes(id)),
    [OTHER_SG],
  ],
  "managed version": [{ web: { version: "1.33" } }, (w) => w.group("web"), { version: "1.33" }],
  "self-managed version": [
    { own: { version: "1.33" } },
    async (w) =>
      (await w.kube.nodes()).some(
        ({ metadata, status }) =>
          JSON.stringify(metadata.labels).includes('"own"') && !status.nodeInfo.kubeletVersion.startsWith("v1.33"),
      ),
    false,
  ],
  "custom AMI": [{ baked: { ami: OTHER_AMI } }, (w) => w.templateOf("baked"), { ImageId: OTHER_AMI }],
  "managed spot": [{ web: { spot: true, version: "1.33" } }, (w) => w.group("web"), { capacityType: "SPOT" }],
  "self-managed spot": [
    {
      own: {
        instancesDistribution: { instanceTypes: ["m5.large", "m5a.large"], onDemandPercentageAboveBaseCapacity: 0 },
      },
    },
    async (w) => (await scalingGroup(w, "own")).MixedInstancesPolicy.InstancesDistribution,
    { OnDemandPercentageAboveBaseCapacity: 0 },
  ],
};

export const role = (name) => ({
  apiVersion: "infra.k8smgmt.io/v3",
  kind: "Credentials",
  metadata: { name },
  spec: { provider: "aws", credentials: { type: "Role", arn: `arn:aws:iam::111122223333:role/${name}` } },
});

/** The documents of the cluster with these edits. */
export function fileWith(names) {
  const parts = base();
  for (const [part, change] of names.flatMap((name) => Object.entries(EDITS[name][0]))) {
    parts[part] = change && typeof change === "object" ? { ...parts[part], ...change } : change;
  }
  const { version, body, spec, web, baked, spare, added, ...own } = parts;
  const managedNodeGroups = [web, baked, spare, added].filter(Boolean);
  return [
    rafay(cluster({ version, ...body, managedNodeGroups, nodeGroups: Object.values(own).filter(Boolean) }), spec),
    ...blueprint("v1", addonMaker().manifests("agent", [deployment("agent", 1)])),
    role("old"),
    role("new"),
  ];
}

export const editSets = fc.record({
  names: fc.shuffledSubarray(Object.keys(EDITS), { minLength: 4, maxLength: 12 }),
  parallel: fc.constantFrom(1, 2),
});
