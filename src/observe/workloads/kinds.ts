import { namespaces, priorityClasses, quotas, services, webhooks } from "./admission.ts";
import { budgets } from "./budgets.ts";
import type { Reader } from "./gathered.ts";
import { jobs } from "./jobs.ts";
import { csiNodes, nodes } from "./nodes.ts";
import { daemonSets, deployments, replicaSets, replicationControllers, statefulSets } from "./owners.ts";
import { pods } from "./pods.ts";
import { claims, storageClasses, volumes } from "./storage.ts";

export interface Kind {
  readonly kind: string;
  readonly apiVersion: string;
  /** As in its URL and in RBAC. */
  readonly resource: string;
  readonly reader: Reader;
}

const kindsOf = (apiVersion: string, readers: Record<string, Reader>): Kind[] =>
  Object.entries(readers).map(([kind, reader]) => ({
    kind,
    apiVersion,
    resource: kind.toLowerCase() + (kind.endsWith("s") ? "es" : "s"),
    reader,
  }));

/** The built-in kinds that a forecast reads. */
export const KINDS: readonly Kind[] = [
  ...kindsOf("v1", {
    Node: nodes,
    Pod: pods,
    Namespace: namespaces,
    Service: services,
    PersistentVolumeClaim: claims,
    PersistentVolume: volumes,
    ReplicationController: replicationControllers,
    ResourceQuota: quotas,
  }),
  ...kindsOf("apps/v1", {
    Deployment: deployments,
    ReplicaSet: replicaSets,
    StatefulSet: statefulSets,
    DaemonSet: daemonSets,
  }),
  ...kindsOf("batch/v1", { Job: jobs }),
  ...kindsOf("policy/v1", { PodDisruptionBudget: budgets }),
  ...kindsOf("storage.k8s.io/v1", { StorageClass: storageClasses, CSINode: csiNodes }),
  ...kindsOf("scheduling.k8s.io/v1", { PriorityClass: priorityClasses }),
  ...kindsOf("admissionregistration.k8s.io/v1", {
    MutatingWebhookConfiguration: webhooks,
    ValidatingWebhookConfiguration: webhooks,
  }),
];
