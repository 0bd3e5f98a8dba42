import { forecast } from "../../src/forecast/forecast.ts";
import { workloadsOf } from "../../src/observe/workloads/collector.ts";
import { object } from "../observe/objects.ts";

// Running clusters, as kubectl would list them. A node is in the group that its name begins with.

export const ZONE = "topology.kubernetes.io/zone";
export const HOSTNAME = "kubernetes.io/hostname";

export function node(name, { zone = "a", labels = {}, ready = true, room = {}, ...spec } = {}) {
  const standard = { "eks.amazonaws.com/nodegroup": name.split("-")[0], [HOSTNAME]: name, [ZONE]: zone };
  return object("v1", "Node", name, {
    metadata: { labels: { ...standard, ...labels } },
    spec,
    status: {
      allocatable: { cpu: "4", memory: "16Gi", pods: "30", ...room },
      conditions: [{ type: "Ready", status: ready ? "True" : "Unknown" }],
    },
  });
}

const API_VERSIONS = { Job: "batch/v1", Cluster: "db.example.com/v1" };

/**
 * An owner and a pod on each of `nodes`, where null stands for none yet. `unready` lists pods by position, `owner` adds
 * to the owner, `template` to its template alone, and the rest is the pods' spec.
 */
export function app(name, nodes, settings = {}) {
  const { kind = "ReplicaSet", namespace = "shop", cpu = "100m", image = "app", ports = undefined, ...more } = settings;
  const { unready = [], owner = {}, template = {}, metadata = {}, phase = "Running", claims = [], ...rest } = more;
  const labels = { app: name };
  const spec = { containers: [{ name: "main", image, ports, resources: { requests: { cpu } } }], ...rest };
  const uid = `${namespace}-${name}`;
  const ownerReferences = kind ? [{ kind, name, uid, controller: true }] : undefined;
  const pods = nodes.map((nodeName, index) =>
    object("v1", "Pod", `${name}-${index}`, {
      metadata: { namespace, labels, ownerReferences, ...metadata },
      spec: {
        ...spec,
        nodeName: nodeName ?? undefined,
        volumes: claims[index] ? [{ name: "data", persistentVolumeClaim: { claimName: claims[index] } }] : rest.volumes,
      },
      status: {
        phase: nodeName ? phase : "Pending",
        conditions: [
          { type: "Ready", status: nodeName && phase === "Running" && !unready.includes(index) ? "True" : "False" },
        ],
      },
    }),
  );
  if (!kind || kind === "Node" || owner === null) return pods;
  const controller = object(API_VERSIONS[kind] ?? "apps/v1", kind, name, {
    metadata: { namespace, uid, ...owner.metadata },
    spec: {
      replicas: ["Job", "DaemonSet"].includes(kind) ? undefined : nodes.length,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { ...spec, ...template } },
      ...owner.spec,
    },
    status: owner.status,
  });
  return [controller, ...pods];
}

export const budget = (name, spec, { status = undefined, namespace = "shop" } = {}) =>
  object("policy/v1", "PodDisruptionBudget", name, {
    metadata: { namespace },
    spec: { selector: { matchLabels: { app: name } }, ...spec },
    status,
  });

export function volume(name, key, value, { accessModes = ["ReadWriteOnce"], metadata = {} } = {}) {
  const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: "In", values: [value] }] }];
  return [
    object("v1", "PersistentVolume", name, {
      spec: {
        csi: { driver: "ebs.csi.aws.com", volumeHandle: name },
        nodeAffinity: { required: { nodeSelectorTerms } },
      },
    }),
    object("v1", "PersistentVolumeClaim", name, {
      metadata: { namespace: "shop", ...metadata },
      spec: { volumeName: name, accessModes },
      status: { phase: "Bound" },
    }),
  ];
}

export const term = (name, topologyKey, rest = {}) => ({
  labelSelector: { matchLabels: { app: name } },
  topologyKey,
  ...rest,
});
export const apartFrom = (...terms) => ({
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});
export const beside = (...terms) => ({
  affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});

/** The forecast of a change to the group `old`: a kind, or the whole change. */
export function outlook(change, objects, { cloud = undefined, ...options } = {}) {
  const changes = [change]
    .flat()
    .map((each) => ({ group: "old", ...(typeof each === "string" ? { kind: each } : each) }));
  const made = forecast({ workloads: workloadsOf(objects.flat(2)), cloud }, changes, options);
  const codes = (wanted) => made.findings.filter(({ severity }) => wanted(severity)).map(({ code }) => code);
  return {
    ...made,
    codes: codes((severity) => severity !== "note"),
    notes: codes((severity) => severity === "note"),
    fates: Object.fromEntries(made.pods.map(({ name, fate }) => [name, fate])),
    count: (wanted) => made.pods.filter(({ fate }) => fate === wanted).length,
  };
}

const M5 = { arm: false, accelerators: {}, interfaces: 3, addressesPerInterface: 10 };

export const definition = (name, fields = {}) => ({
  name,
  managed: true,
  instanceTypes: ["m5.xlarge"],
  spot: false,
  windows: false,
  subnets: ["subnet-a"],
  labels: {},
  taints: [],
  opaque: false,
  size: 1,
  maxSize: 1,
  discoverable: true,
  updateStrategy: "DEFAULT",
  updateConfig: {},
  instanceIds: [],
  ...fields,
});

/** An AWS with room for anything, in the zones a to d. */
export const cloudWith = (...groups) => ({
  groups,
  instanceTypes: {
    "m5.large": { ...M5, vcpus: 2, memoryMiB: 8192 },
    "m5.xlarge": { ...M5, vcpus: 4, memoryMiB: 16384 },
  },
  subnets: Object.fromEntries([..."abcd"].map((zone) => [`subnet-${zone}`, { zone, free: 8000 }])),
  controlPlaneSubnets: [],
  ipv6: false,
  cni: { isAddon: true, prefixes: false, customNetworking: false },
  instances: {},
  offerings: { "m5.large": [..."abcd"], "m5.xlarge": [..."abcd"] },
  quotas: { "L-1216C47A": { limit: 9999, used: 0 }, "L-34B43A08": { limit: 9999, used: 0 } },
  unread: [],
});
