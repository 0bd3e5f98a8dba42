import { z } from "zod";
import { TAINT_EFFECTS } from "../../model/desired.ts";
import {
  conditions,
  count,
  flag,
  integer,
  listOf,
  oneOf,
  owned,
  part,
  resourceList,
  text,
  textMap,
  texts,
} from "./fields.ts";
import { labelSelector, nodeSelector, nodeTerm } from "./selectors.ts";

export const MIRROR = "kubernetes.io/config.mirror";
export const INDEX_FAILURES = "batch.kubernetes.io/job-index-failure-count";

const resources = part({ requests: resourceList, limits: resourceList });

const container = z.object({
  name: text,
  image: text,
  restartPolicy: text,
  resources,
  ports: listOf(
    z.object({ containerPort: count, hostPort: count, hostIP: text, protocol: oneOf("TCP", "UDP", "SCTP") }),
  ),
});
export type Container = z.infer<typeof container>;

const podTerm = z.object({
  labelSelector,
  namespaces: texts,
  namespaceSelector: labelSelector,
  matchLabelKeys: texts,
  mismatchLabelKeys: texts,
  topologyKey: z.string(),
});
export type RawPodTerm = z.infer<typeof podTerm>;

const podAffinity = part({
  requiredDuringSchedulingIgnoredDuringExecution: listOf(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(z.object({ weight: z.int(), podAffinityTerm: podTerm })),
});

const nodeAffinity = part({
  requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
  preferredDuringSchedulingIgnoredDuringExecution: listOf(z.object({ weight: z.int(), preference: nodeTerm })),
});

const spread = z.object({
  labelSelector,
  matchLabelKeys: texts,
  topologyKey: z.string(),
  maxSkew: z.int().min(1),
  minDomains: count,
  whenUnsatisfiable: z.enum(["DoNotSchedule", "ScheduleAnyway"]),
  nodeAffinityPolicy: oneOf("Honor", "Ignore"),
  nodeTaintsPolicy: oneOf("Honor", "Ignore"),
});

const toleration = z.object({
  key: text,
  operator: oneOf("Equal", "Exists", "Gt", "Lt"),
  value: text,
  effect: oneOf(...TAINT_EFFECTS),
  tolerationSeconds: integer,
});

const volume = z.object({
  name: text,
  persistentVolumeClaim: part({ claimName: z.string() }),
  emptyDir: part({ medium: text }),
  hostPath: part({}),
  awsElasticBlockStore: part({ volumeID: z.string() }),
  ephemeral: part({ volumeClaimTemplate: part({ spec: part({ storageClassName: text }) }) }),
});

export const preemptionPolicy = oneOf("PreemptLowerPriority", "Never");

const podSpec = z.object({
  nodeName: text,
  containers: z.array(container),
  initContainers: listOf(container),
  resources,
  overhead: resourceList,
  nodeSelector: textMap,
  affinity: part({ nodeAffinity, podAffinity, podAntiAffinity: podAffinity }),
  tolerations: listOf(toleration),
  topologySpreadConstraints: listOf(spread),
  volumes: listOf(volume),
  priority: integer,
  priorityClassName: text,
  preemptionPolicy,
  schedulerName: text,
  schedulingGates: listOf(z.object({ name: text })),
  resourceClaims: listOf(z.object({ name: text })),
  hostNetwork: flag,
  terminationGracePeriodSeconds: integer,
});
export type RawPodSpec = z.infer<typeof podSpec>;

export const podTemplate = z.object({ metadata: part({ labels: textMap }), spec: podSpec });
export type RawTemplate = z.infer<typeof podTemplate>;

export const podSchema = z.object({
  metadata: owned.extend({
    labels: textMap,
    annotations: part({ [MIRROR]: text, [INDEX_FAILURES]: text }),
    finalizers: texts,
  }),
  spec: podSpec,
  status: part({
    phase: oneOf("Pending", "Running", "Succeeded", "Failed", "Unknown"),
    startTime: z.iso.datetime({ offset: true, error: 'must be a time such as "2026-01-31T12:00:00Z"' }).nullish(),
    conditions,
  }),
});
