// Small Kubernetes objects, in the namespace `shop`, each labelled `app: NAME`.

export const NEVER_READY = { "sandbox.daytwo.io/ready": "false" };
export const inPhase = (phase) => ({ "sandbox.daytwo.io/phase": phase });

const template = (app, { requests = undefined, annotations = undefined, ...spec }) => ({
  metadata: { labels: { app }, annotations },
  spec: { containers: [{ name: "main", image: "registry.invalid/app", resources: { requests } }], ...spec },
});

const object = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name, namespace: "shop" }, spec });

const controller = (kind, name, spec, pod) =>
  object("apps/v1", kind, name, { ...spec, selector: { matchLabels: { app: name } }, template: template(name, pod) });

export const deployment = (name, replicas, pod = {}) => controller("Deployment", name, { replicas }, pod);
export const statefulSet = (name, replicas, pod = {}) => controller("StatefulSet", name, { replicas }, pod);
export const daemonSet = (name, pod = {}) => controller("DaemonSet", name, {}, pod);

export const job = (name, spec = {}, pod = {}) =>
  object("batch/v1", "Job", name, { ...spec, template: template(name, { restartPolicy: "Never", ...pod }) });

export function barePod(name, pod = {}) {
  const { metadata, spec } = template(name, pod);
  return { apiVersion: "v1", kind: "Pod", metadata: { ...metadata, name, namespace: "shop" }, spec };
}

export const budget = (app, spec, name = app) =>
  object("policy/v1", "PodDisruptionBudget", name, { selector: { matchLabels: { app } }, ...spec });

const crashing = { annotations: NEVER_READY };

/** For each app: its objects, and what evicting one of its pods answers. Both kinds of Kubernetes must agree. */
export const EVICTION_CASES = {
  free: [201, deployment("free", 1)],
  spare: [201, deployment("spare", 2), budget("spare", { minAvailable: 1 })],
  tight: [429, deployment("tight", 1), budget("tight", { minAvailable: 1 })],
  "min-rounds-up": [429, deployment("min-rounds-up", 2), budget("min-rounds-up", { minAvailable: "51%" })],
  "max-rounds-up": [201, statefulSet("max-rounds-up", 2), budget("max-rounds-up", { maxUnavailable: "1%" })],
  frozen: [429, deployment("frozen", 2), budget("frozen", { maxUnavailable: 0 })],
  twice: [500, deployment("twice", 1), budget("twice", { minAvailable: 0 }), budget("twice", { minAvailable: 0 }, "b")],
  crashing: [429, deployment("crashing", 1, crashing), budget("crashing", { maxUnavailable: 1 })],
  excused: [
    201,
    deployment("excused", 1, crashing),
    budget("excused", { minAvailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" }),
  ],
  starting: [201, barePod("starting", { annotations: inPhase("Pending") }), budget("starting", { minAvailable: 1 })],
  done: [201, barePod("done", { annotations: inPhase("Succeeded") }), budget("done", { minAvailable: 1 })],
  ownerless: [429, barePod("ownerless"), budget("ownerless", { maxUnavailable: 1 })],
  unscalable: [429, job("unscalable"), budget("unscalable", { maxUnavailable: 1 })],
};

export const evictionWorkloads = Object.values(EVICTION_CASES).flatMap(([, ...objects]) => objects);
export const evictionAnswers = Object.fromEntries(Object.entries(EVICTION_CASES).map(([app, [code]]) => [app, code]));
