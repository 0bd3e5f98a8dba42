// Objects as an EKS cluster's API server returns them, other than pods.
import { createHash } from "node:crypto";
import { labelsOf, templateOf } from "./templates.js";

export const TIME = "2026-01-31T12:00:00Z";
const EBS = "ebs.csi.aws.com";
const EBS_ZONE = "topology.ebs.csi.aws.com/zone";

const digestOf = (...parts) => createHash("sha256").update(parts.join("/")).digest("hex");
const uidOf = (kind, name) => digestOf(kind, name).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");

export function object(apiVersion, kind, metadata, rest = {}) {
  const uid = uidOf(kind, metadata.name);
  const resourceVersion = String(Number.parseInt(uid.slice(0, 7), 16));
  return { apiVersion, kind, metadata: { creationTimestamp: TIME, ...metadata, resourceVersion, uid }, ...rest };
}

export const ownedBy = (kind, name) => [
  {
    apiVersion: kind === "Job" ? "batch/v1" : "apps/v1",
    blockOwnerDeletion: true,
    controller: true,
    kind,
    name,
    uid: uidOf(kind, name),
  },
];

export function nodeOf({ name, ip, instance, zone, group }) {
  const labels = {
    "eks.amazonaws.com/capacityType": "ON_DEMAND",
    "eks.amazonaws.com/nodegroup": group,
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "node.kubernetes.io/instance-type": "m6i.8xlarge",
    [EBS_ZONE]: zone,
    "topology.kubernetes.io/region": "us-west-2",
    "topology.kubernetes.io/zone": zone,
  };
  const allocatable = {
    cpu: "31850m",
    "ephemeral-storage": "95491281146",
    "hugepages-2Mi": "0",
    memory: "126531732Ki",
    pods: "110",
  };
  const conditions = ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map((type) => ({
    lastHeartbeatTime: TIME,
    lastTransitionTime: TIME,
    reason: `Kubelet${type}`,
    status: type === "Ready" ? "True" : "False",
    type,
  }));
  const images = Array.from({ length: 20 }, (_, n) => ({
    names: [`example.com/base-${n}@sha256:${digestOf(n)}`],
    sizeBytes: 1e8 + n,
  }));
  const status = {
    addresses: [{ address: ip, type: "InternalIP" }],
    allocatable,
    capacity: allocatable,
    conditions,
    images,
  };
  return object("v1", "Node", { labels, name }, { spec: { providerID: `aws:///${zone}/${instance}` }, status });
}

export const csiNodeOf = ({ name, instance }) =>
  object(
    "storage.k8s.io/v1",
    "CSINode",
    { name },
    {
      spec: { drivers: [{ allocatable: { count: 25 }, name: EBS, nodeID: instance, topologyKeys: [EBS_ZONE] }] },
    },
  );

const selectorOf = ({ name }) => ({ matchLabels: { "app.kubernetes.io/name": name } });

/** A Deployment comes with its ReplicaSet, and two old ones that are scaled to zero. */
export function ownersOf(workload) {
  const { kind, name, namespace, hash, nodes } = workload;
  const template = templateOf(workload);
  const spec = { replicas: nodes.length, selector: selectorOf(workload), template };
  const metadata = { labels: labelsOf(workload), name, namespace };
  const status = { availableReplicas: nodes.length, observedGeneration: 3, readyReplicas: nodes.length };
  if (kind === "Job") {
    return [object("batch/v1", kind, metadata, { spec: { backoffLimit: 6, parallelism: nodes.length, template } })];
  }
  if (kind === "DaemonSet") return [object("apps/v1", kind, metadata, { spec: { ...spec, replicas: undefined } })];
  if (kind === "StatefulSet") {
    const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: CLAIM }];
    return [
      object("apps/v1", kind, metadata, {
        spec: { ...spec, volumeClaimTemplates },
        status: { ...status, updateRevision: `${name}-${hash}` },
      }),
    ];
  }
  const replicaSets = [hash, digestOf(name, 1).slice(0, 10), digestOf(name, 2).slice(0, 10)].map((revision) => {
    const own = { "pod-template-hash": revision };
    return object(
      "apps/v1",
      "ReplicaSet",
      { ...metadata, name: `${name}-${revision}`, ownerReferences: ownedBy(kind, name) },
      {
        spec: {
          replicas: revision === hash ? nodes.length : 0,
          selector: { matchLabels: { ...spec.selector.matchLabels, ...own } },
          template: { ...template, metadata: { labels: { ...template.metadata.labels, ...own } } },
        },
      },
    );
  });
  return [object("apps/v1", kind, metadata, { spec, status }), ...replicaSets];
}

export const serviceOf = (workload) =>
  object(
    "v1",
    "Service",
    { name: workload.name, namespace: workload.namespace },
    {
      spec: {
        ports: [{ name: "http", port: 80, protocol: "TCP", targetPort: 8080 }],
        selector: selectorOf(workload).matchLabels,
        type: "ClusterIP",
      },
    },
  );

export const budgetOf = (workload) =>
  object(
    "policy/v1",
    "PodDisruptionBudget",
    { name: workload.name, namespace: workload.namespace },
    {
      spec: { ...workload.budget, selector: selectorOf(workload) },
    },
  );

const CLAIM = {
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage: "100Gi" } },
  storageClassName: "gp3",
};
export const claimName = ({ name }, index) => `data-${name}-${index}`;
const volumeName = (workload, index) => `pvc-${uidOf("PersistentVolumeClaim", claimName(workload, index))}`;

export const claimOf = (workload, index) =>
  object(
    "v1",
    "PersistentVolumeClaim",
    { name: claimName(workload, index), namespace: workload.namespace },
    {
      spec: { ...CLAIM, volumeName: volumeName(workload, index) },
      status: { phase: "Bound" },
    },
  );

export function volumeOf(workload, index) {
  const name = volumeName(workload, index);
  const term = { matchExpressions: [{ key: EBS_ZONE, operator: "In", values: [workload.nodes[index].zone] }] };
  const csi = { driver: EBS, fsType: "ext4", volumeHandle: `vol-${digestOf(name).slice(0, 17)}` };
  const spec = { capacity: { storage: "100Gi" }, csi, nodeAffinity: { required: { nodeSelectorTerms: [term] } } };
  return object("v1", "PersistentVolume", { name }, { spec, status: { phase: "Bound" } });
}
