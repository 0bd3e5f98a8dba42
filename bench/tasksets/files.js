const NAMES = ["web", "api", "batch", "cache", "search", "system"];
/** These are a minor behind, so they are rolled, one after the other, before the control plane moves. */
const LAGGING = ["web", "api"];

const cluster = (version, managedNodeGroups, rest = {}) => ({
  apiVersion: "eksctl.io/v1alpha5",
  kind: "ClusterConfig",
  metadata: { name: "prod", region: "us-west-2", version },
  managedNodeGroups,
  ...rest,
});
const group = (name, fields = {}) => ({ name, desiredCapacity: 2, minSize: 1, maxSize: 4, ...fields });

const before = NAMES.map((name) => group(name, LAGGING.includes(name) ? { version: "1.32" } : {}));
const edited = NAMES.map((name) => group(name, { desiredCapacity: 3, labels: { tier: name }, tags: { team: name } }));
const addons = [
  ...["coredns", "kube-proxy"].map((name) => ({ name, version: "latest" })),
  { name: "vpc-cni", configurationValues: "env: {WARM_IP_TARGET: '2'}" },
  ...["metrics-server", "eks-pod-identity-agent"].map((name) => ({ name })),
];

const labels = { app: "shop" };
const named = { metadata: { name: "shop", namespace: "shop" } };
const containers = [{ name: "main", image: "example.com/shop:1", resources: { requests: { cpu: "250m" } } }];

export const FILES = {
  "before.json": cluster("1.33", before),
  "after.json": cluster("1.34", [...edited, group("jobs"), group("tools"), group("spot", { spot: true })], {
    addons,
    iam: { withOIDC: true },
  }),
  "two-steps.json": cluster("1.33", [group("cache", { desiredCapacity: 3, labels: { tier: "cache" } })]),
  "workloads.json": {
    apiVersion: "v1",
    kind: "List",
    items: [
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        ...named,
        spec: {
          replicas: 24,
          selector: { matchLabels: labels },
          template: { metadata: { labels }, spec: { containers } },
        },
      },
      {
        apiVersion: "policy/v1",
        kind: "PodDisruptionBudget",
        ...named,
        spec: { maxUnavailable: 2, selector: { matchLabels: labels } },
      },
    ],
  },
};
