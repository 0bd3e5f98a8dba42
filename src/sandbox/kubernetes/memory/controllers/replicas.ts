import { isReady } from "../../objects.ts";
import type { Pod, Replicated } from "../../schemas.ts";
import type { Store } from "../store.ts";
import { addPod, isSpent, ownedBy, REVISION_LABEL, referenceTo, report, revisionOf } from "./ownership.ts";

const livePods = (store: Store, owner: Replicated): Pod[] =>
  ownedBy(store, "Pod", owner).filter((pod) => !isSpent(pod, owner));

function tally(pods: readonly Pod[]): Record<string, number | undefined> {
  const ready = pods.filter(isReady).length;
  // Kubernetes leaves `readyReplicas` out when it is zero.
  return { replicas: pods.length, readyReplicas: ready || undefined, availableReplicas: ready };
}

/** A new template takes over at once, with no rollout. */
export function runDeployment(store: Store, deployment: Replicated): void {
  const { metadata, spec } = deployment;
  const { selector, template } = spec;
  const hash = { "pod-template-hash": revisionOf(deployment) };
  const name = `${metadata.name}-${revisionOf(deployment)}`;
  const labels = { ...template.metadata.labels, ...hash };
  for (const old of ownedBy(store, "ReplicaSet", deployment)) {
    if (old.metadata.name !== name) store.put({ ...old, spec: { ...old.spec, replicas: 0 } });
  }
  const current = store.put({
    ...store.get("ReplicaSet", metadata.namespace, name),
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { name, namespace: metadata.namespace, labels, ownerReferences: referenceTo(deployment) },
    spec: {
      replicas: spec.replicas,
      selector: { ...selector, matchLabels: { ...selector.matchLabels, ...hash } },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  });
  const pods = livePods(store, current);
  report(store, deployment, { ...tally(pods), updatedReplicas: pods.length });
}

export function runReplicaSet(store: Store, set: Replicated): void {
  const pods = livePods(store, set).sort((a, b) => Number(isReady(b)) - Number(isReady(a)));
  for (const pod of pods.slice(set.spec.replicas)) store.remove(pod);
  for (let count = pods.length; count < set.spec.replicas; count++) addPod(store, set);
  report(store, set, tally(pods));
}

export function runStatefulSet(store: Store, set: Replicated): void {
  const { metadata, spec } = set;
  const revision = revisionOf(set);
  const names = Array.from({ length: spec.replicas }, (_, ordinal) => `${metadata.name}-${ordinal}`);
  for (const pod of ownedBy(store, "Pod", set)) {
    const isWanted = names.includes(pod.metadata.name) && pod.metadata.labels?.[REVISION_LABEL] === revision;
    if (!isWanted || isSpent(pod, set)) store.remove(pod);
  }
  for (const [ordinal, name] of names.entries()) {
    const pod = store.get("Pod", metadata.namespace, name);
    if (!pod) addMember(store, set, name, ordinal);
    if (spec.podManagementPolicy !== "Parallel" && !(pod && isReady(pod))) break;
  }
  const pods = livePods(store, set);
  report(store, set, { ...tally(pods), updatedReplicas: pods.length });
}

function addMember(store: Store, set: Replicated, name: string, ordinal: number): void {
  const { namespace } = set.metadata;
  const claims = (set.spec.volumeClaimTemplates ?? []).map((template) => {
    const claimName = `${template.metadata.name}-${name}`;
    if (!store.get("PersistentVolumeClaim", namespace, claimName)) {
      const metadata = { name: claimName, namespace };
      store.put({ spec: {}, ...template, apiVersion: "v1", kind: "PersistentVolumeClaim", metadata });
    }
    return { name: template.metadata.name, persistentVolumeClaim: { claimName } };
  });
  const labels = {
    [REVISION_LABEL]: revisionOf(set),
    "statefulset.kubernetes.io/pod-name": name,
    "apps.kubernetes.io/pod-index": String(ordinal),
  };
  addPod(store, set, { name, labels, spec: { volumes: [...claims, ...(set.spec.template.spec.volumes ?? [])] } });
}
