// Running pods: a template, and what controllers, admission and the kubelet add to it.
import { claimName, object, ownedBy, TIME } from "./objects.js";
import { templateOf } from "./templates.js";

const CONDITIONS = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
const DEFAULT_TOLERATIONS = ["not-ready", "unreachable"].map((name) => ({
  effect: "NoExecute",
  key: `node.kubernetes.io/${name}`,
  operator: "Exists",
  tolerationSeconds: 300,
}));
const TOKEN_SOURCES = [
  { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
  { configMap: { items: [{ key: "ca.crt", path: "ca.crt" }], name: "kube-root-ca.crt" } },
  { downwardAPI: { items: [{ fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" }, path: "namespace" }] } },
];

function identityOf({ kind, name, hash }, index) {
  const suffix = (36 ** 4 + index).toString(36);
  if (kind === "Deployment") {
    const owner = `${name}-${hash}`;
    return {
      name: `${owner}-${suffix}`,
      labels: { "pod-template-hash": hash },
      ownerReferences: ownedBy("ReplicaSet", owner),
    };
  }
  const ownerReferences = ownedBy(kind, name);
  if (kind !== "StatefulSet") return { name: `${name}-${suffix}`, labels: {}, ownerReferences };
  const labels = {
    "apps.kubernetes.io/pod-index": String(index),
    "controller-revision-hash": `${name}-${hash}`,
    "statefulset.kubernetes.io/pod-name": `${name}-${index}`,
  };
  return { name: `${name}-${index}`, labels, ownerReferences };
}

function pinnedTo({ name }) {
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }];
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

export function podOf(workload, index, { hex }) {
  const { kind, namespace, hash } = workload;
  const node = workload.nodes[index];
  const { metadata, spec } = templateOf(workload);
  const { name, labels, ownerReferences } = identityOf(workload, index);
  const random = hex(64);
  const token = `kube-api-access-${random.slice(0, 5)}`;
  const ip = `100.${[0, 2, 4].map((at) => Number.parseInt(random.slice(at, at + 2), 16)).join(".")}`;

  spec.containers[0].volumeMounts.push({
    mountPath: "/var/run/secrets/kubernetes.io/serviceaccount",
    name: token,
    readOnly: true,
  });
  spec.volumes.push({ name: token, projected: { defaultMode: 420, sources: TOKEN_SOURCES } });
  if (kind === "StatefulSet") {
    spec.volumes.push({ name: "data", persistentVolumeClaim: { claimName: claimName(workload, index) } });
  }
  if (kind === "DaemonSet") spec.affinity = pinnedTo(node);
  spec.tolerations ??= DEFAULT_TOLERATIONS;
  Object.assign(spec, {
    enableServiceLinks: true,
    nodeName: node.name,
    preemptionPolicy: "PreemptLowerPriority",
    priority: 0,
  });

  const statusOf = ({ name, image, resources, volumeMounts }) => ({
    allocatedResources: resources.requests,
    containerID: `containerd://${random}`,
    image,
    imageID: `${image.split(":")[0]}@sha256:${hash.repeat(7).slice(0, 64)}`,
    lastState: {},
    name,
    ready: true,
    resources,
    restartCount: 0,
    started: true,
    state: { running: { startedAt: TIME } },
    volumeMounts,
  });
  const status = {
    conditions: CONDITIONS.map((type) => ({ lastProbeTime: null, lastTransitionTime: TIME, status: "True", type })),
    containerStatuses: spec.containers.map(statusOf),
    hostIP: node.ip,
    initContainerStatuses: spec.initContainers?.map(statusOf),
    phase: "Running",
    podIP: ip,
    podIPs: [{ ip }],
    qosClass: "Burstable",
    startTime: new Date(Date.parse(TIME) + 1000 * Number.parseInt(random.slice(0, 5), 16))
      .toISOString()
      .replace(".000", ""),
  };
  const annotations = {
    "checksum/config": hash.repeat(7).slice(0, 64),
    "prometheus.io/port": "8080",
    "prometheus.io/scrape": "true",
  };
  return object(
    "v1",
    "Pod",
    { annotations, labels: { ...metadata.labels, ...labels }, name, namespace, ownerReferences },
    { spec, status },
  );
}
