import { asking, budget, controlledBy, node, object, owner, pod, template } from "./objects.ts";

export const SECRET = "hunter2";

const conditions = [{ type: "Ready", status: "True", message: SECRET }];
const probe = { httpGet: { path: SECRET, httpHeaders: [{ name: "a", value: SECRET }] } };
const container = asking(
  { cpu: "1e3" },
  {
    image: "web:1",
    command: [SECRET],
    args: [SECRET],
    env: [{ name: "PASSWORD", value: SECRET }],
    livenessProbe: probe,
    lifecycle: { preStop: { exec: { command: [SECRET] } } },
  },
);
const spec = {
  containers: [container],
  initContainers: [container],
  ephemeralContainers: [container],
  nodeSelector: { spot: "true", since: "2026-01-31", version: "1.10", gpu: "no" },
  volumes: [
    { name: "a", hostPath: { path: SECRET } },
    { name: "b", secret: { secretName: SECRET } },
    { name: "c", csi: { driver: "d", volumeAttributes: { key: SECRET } } },
  ],
};
const annotated = (given) => ({
  ...given,
  metadata: {
    ...given.metadata,
    uid: `uid-${given.kind}`,
    annotations: { note: SECRET, "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(spec) },
    managedFields: [{ manager: SECRET }],
  },
});
const hook = {
  name: "h",
  clientConfig: { url: `https://${SECRET}`, caBundle: SECRET },
  matchConditions: [{ expression: SECRET }],
};

/** An object of every kind, with a secret wherever one is known to turn up. */
export const secretive = [
  node("n", { status: { allocatable: { cpu: "2" }, conditions } }),
  pod("a", spec, controlledBy("ReplicaSet", "web"), {
    phase: "Running",
    message: SECRET,
    conditions,
    startTime: "2026-01-31T12:00:00Z",
  }),
  ...["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job"].map((kind) =>
    owner(kind, { template: annotated(template(spec)) }),
  ),
  object("v1", "ReplicationController", "old", { spec: { template: template(spec) } }),
  object("batch/v1", "CronJob", "nightly", { spec: { jobTemplate: { spec: { template: template(spec) } } } }),
  object("example.com/v1", "Database", "db", { spec: { replicas: SECRET, password: SECRET } }),
  object("v1", "Secret", SECRET, { stringData: { a: SECRET } }),
  object("v1", "ConfigMap", SECRET, { data: { a: SECRET } }),
  object("v1", "Event", SECRET, { message: SECRET }),
  object("v1", "Namespace", "shop"),
  object("v1", "Service", "web", { spec: { selector: { app: "web" }, externalName: SECRET } }),
  object("v1", "ResourceQuota", "q", { spec: { hard: { pods: "0" } }, status: { used: { pods: "1" } } }),
  object("v1", "PersistentVolumeClaim", "data", { spec: { volumeName: "v" } }),
  object("v1", "PersistentVolume", "v", { spec: { csi: { driver: "d", volumeAttributes: { key: SECRET } } } }),
  object("storage.k8s.io/v1", "StorageClass", "s", { provisioner: "d", parameters: { key: SECRET } }),
  object("storage.k8s.io/v1", "CSINode", "n", { spec: { drivers: [{ name: "d", allocatable: { count: 1 } }] } }),
  object("scheduling.k8s.io/v1", "PriorityClass", "high", { value: 9, description: SECRET }),
  object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "w", { webhooks: [hook] }),
  object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "w", { webhooks: [hook] }),
  budget({ selector: {}, maxUnavailable: 0, note: SECRET }, { status: { expectedPods: 1, conditions } }),
].map(annotated);
