// From the deprecated API migration guide of Kubernetes: by minor, each API version with the kinds that it loses.

const REMOVED: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "1.22": {
    "admissionregistration.k8s.io/v1beta1": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    "apiextensions.k8s.io/v1beta1": "CustomResourceDefinition",
    "apiregistration.k8s.io/v1beta1": "APIService",
    "certificates.k8s.io/v1beta1": "CertificateSigningRequest",
    "coordination.k8s.io/v1beta1": "Lease",
    "extensions/v1beta1": "Ingress",
    "networking.k8s.io/v1beta1": "Ingress IngressClass",
    "rbac.authorization.k8s.io/v1beta1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "scheduling.k8s.io/v1beta1": "PriorityClass",
    "storage.k8s.io/v1beta1": "CSIDriver CSINode StorageClass VolumeAttachment",
  },
  "1.25": {
    "autoscaling/v2beta1": "HorizontalPodAutoscaler",
    "batch/v1beta1": "CronJob",
    "discovery.k8s.io/v1beta1": "EndpointSlice",
    "events.k8s.io/v1beta1": "Event",
    "node.k8s.io/v1beta1": "RuntimeClass",
    "policy/v1beta1": "PodDisruptionBudget PodSecurityPolicy",
  },
  "1.26": {
    "autoscaling/v2beta2": "HorizontalPodAutoscaler",
    "flowcontrol.apiserver.k8s.io/v1beta1": "FlowSchema PriorityLevelConfiguration",
  },
  "1.27": { "storage.k8s.io/v1beta1": "CSIStorageCapacity" },
  "1.29": { "flowcontrol.apiserver.k8s.io/v1beta2": "FlowSchema PriorityLevelConfiguration" },
  "1.32": { "flowcontrol.apiserver.k8s.io/v1beta3": "FlowSchema PriorityLevelConfiguration" },
};

export const removesApis = (minor: string): boolean => minor in REMOVED;

export const isRemovedIn = (minor: string, { apiVersion, kind }: { apiVersion: string; kind: string }): boolean =>
  Object.entries(REMOVED[minor] ?? {}).some(([api, kinds]) => api === apiVersion && kinds.split(" ").includes(kind));
