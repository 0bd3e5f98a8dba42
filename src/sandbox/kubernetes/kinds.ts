import type { z } from "zod";
import {
  budgetSchema,
  claimSchema,
  daemonSetSchema,
  jobSchema,
  type KubeObject,
  nodeSchema,
  objectSchema,
  podSchema,
  priorityClassSchema,
  replicatedSchema,
  volumeSchema,
} from "./schemas.ts";

export interface Kind {
  readonly apiVersion: string;
  readonly kind: string;
  /** Its name in paths. */
  readonly resource: string;
  readonly namespaced: boolean;
  readonly shortNames: readonly string[];
}

export const SCHEMAS = {
  Node: nodeSchema,
  Pod: podSchema,
  Deployment: replicatedSchema,
  ReplicaSet: replicatedSchema,
  StatefulSet: replicatedSchema,
  DaemonSet: daemonSetSchema,
  Job: jobSchema,
  PodDisruptionBudget: budgetSchema,
  PersistentVolume: volumeSchema,
  PersistentVolumeClaim: claimSchema,
  PriorityClass: priorityClassSchema,
};

/** By API version. A `*` marks a kind that is in no namespace, and a short name follows a colon. */
const SERVED = {
  v1: `*Node:no *Namespace:ns *PersistentVolume:pv Pod:po Service:svc PersistentVolumeClaim:pvc ConfigMap:cm Secret
    ReplicationController:rc ResourceQuota:quota ServiceAccount:sa LimitRange:limits PodTemplate`,
  "apps/v1": "Deployment:deploy ReplicaSet:rs StatefulSet:sts DaemonSet:ds",
  "batch/v1": "Job CronJob:cj",
  "policy/v1": "PodDisruptionBudget:pdb",
  "autoscaling/v2": "HorizontalPodAutoscaler:hpa",
  "storage.k8s.io/v1": "*StorageClass:sc *CSINode *CSIDriver",
  "scheduling.k8s.io/v1": "*PriorityClass:pc",
  "coordination.k8s.io/v1": "Lease",
  "networking.k8s.io/v1": "Ingress:ing NetworkPolicy:netpol *IngressClass",
  "rbac.authorization.k8s.io/v1": "Role RoleBinding *ClusterRole *ClusterRoleBinding",
  "apiextensions.k8s.io/v1": "*CustomResourceDefinition:crd",
  "admissionregistration.k8s.io/v1": "*MutatingWebhookConfiguration *ValidatingWebhookConfiguration",
};

const plural = (kind: string): string => `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;

/** What the in-memory Kubernetes serves. */
export const KINDS: readonly Kind[] = Object.entries(SERVED).flatMap(([apiVersion, words]) =>
  words.split(/\s+/).map((word) => {
    const [kind = "", ...shortNames] = word.replace("*", "").split(":");
    return { apiVersion, kind, resource: plural(kind), namespaced: !word.startsWith("*"), shortNames };
  }),
);

export const SCALABLE_KINDS = ["Deployment", "ReplicaSet", "StatefulSet"] as const;

export function schemaOf(kind: string): z.ZodType<KubeObject> {
  return Object.entries(SCHEMAS).find(([name]) => name === kind)?.[1] ?? objectSchema;
}

export const apiPath = (apiVersion: string): string => (apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`);
