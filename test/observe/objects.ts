// Kubernetes objects, with as few fields as a person would write.

export const object = (apiVersion, kind, name, { metadata = {}, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const asking = (requests, rest = {}) => ({ name: "main", resources: { requests }, ...rest });
export const template = (spec = {}) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [asking({})], ...spec },
});
export const controlledBy = (kind, name, uid = undefined) => ({
  ownerReferences: [{ kind, name, uid, controller: true }],
});

export const node = (name, rest = {}) => object("v1", "Node", name, rest);
export const pod = (name, spec = {}, metadata = {}, status = undefined) =>
  object("v1", "Pod", name, {
    metadata: { namespace: "shop", labels: { app: "web" }, ...metadata },
    spec: template(spec).spec,
    status,
  });
export const owner = (kind, spec = {}, status = undefined, metadata = {}) =>
  object(kind === "Job" ? "batch/v1" : "apps/v1", kind, "web", {
    metadata: { namespace: "shop", ...metadata },
    spec: { selector: { matchLabels: { app: "web" } }, template: template(), ...spec },
    status,
  });
export const budget = (spec, rest = {}) =>
  object("policy/v1", "PodDisruptionBudget", "web", { metadata: { namespace: "shop" }, spec, ...rest });
