import type { Container, KubeObject, Pod } from "../schemas.ts";
import type { Store } from "./store.ts";

/** A limit with no request is the request too. */
function withRequests(container: Container): Container {
  const { resources = {} } = container;
  if (!resources.limits) return container;
  return { ...container, resources: { ...resources, requests: { ...resources.limits, ...resources.requests } } };
}

/** What the API server fills in when a pod is created. */
export function admitted(store: Store, pod: Pod): Pod {
  const { containers, initContainers, priorityClassName: name } = pod.spec;
  const priorityClass = store
    .all("PriorityClass")
    .find(({ metadata, globalDefault }) => (name ? metadata.name === name : globalDefault));
  return {
    ...pod,
    spec: {
      ...pod.spec,
      containers: containers.map(withRequests),
      initContainers: initContainers?.map(withRequests),
      priority: priorityClass?.value ?? 0,
    },
    status: { phase: "Pending" },
  };
}

export function addNamespace(store: Store, namespace: KubeObject): KubeObject {
  const { name, labels } = namespace.metadata;
  store.put({ apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace: name, name: "default" } });
  const metadata = { ...namespace.metadata, labels: { ...labels, "kubernetes.io/metadata.name": name } };
  return store.put({ ...namespace, metadata, status: { phase: "Active" } });
}

/** What every cluster is born with. */
export function addBuiltIns(store: Store): void {
  for (const name of ["default", "kube-node-lease", "kube-public", "kube-system"]) {
    addNamespace(store, { apiVersion: "v1", kind: "Namespace", metadata: { name } });
  }
  const classes = { "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000 };
  for (const [name, value] of Object.entries(classes)) {
    store.put({ apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name }, value });
  }
}
