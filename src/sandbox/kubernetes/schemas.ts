import { z } from "zod";

// The fields of Kubernetes's objects that the sandbox reads, and what it accepts in them.

export const READY_ANNOTATION = "sandbox.daytwo.io/ready";
export const PHASE_ANNOTATION = "sandbox.daytwo.io/phase";
export const PHASES = ["Running", "Pending", "Succeeded", "Failed"] as const;

/** Names the fields that pass through unread, so that a misspelling of one that is read is refused. */
const unread = (names: string): object =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, z.unknown().optional()]));

const textMap = z.record(z.string(), z.string());

export const QUANTITY = /^(\+?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)([numkMGTPE]|[KMGTPE]i)?$/;
const quantity = z
  .union([z.string(), z.number()])
  .transform(String)
  .pipe(z.string().regex(QUANTITY, "must be a quantity, such as 500m or 2Gi"));
const quantities = z.record(z.string(), quantity);

const annotations = z
  .object({ [READY_ANNOTATION]: z.enum(["true", "false"]).optional(), [PHASE_ANNOTATION]: z.enum(PHASES).optional() })
  .catchall(z.string());

const name = z
  .string()
  .regex(/^[a-z0-9]([-a-z0-9.:]*[a-z0-9])?$/, "must be lower-case letters, digits, hyphens and dots");

const metadata = z.strictObject({
  ...unread("generateName managedFields selfLink"),
  name,
  namespace: name.optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.int().optional(),
  creationTimestamp: z.string().optional(),
  deletionTimestamp: z.string().optional(),
  deletionGracePeriodSeconds: z.int().optional(),
  finalizers: z.array(z.string()).optional(),
  labels: textMap.optional(),
  annotations: annotations.optional(),
  ownerReferences: z
    .array(z.looseObject({ kind: z.string(), name: z.string(), uid: z.string(), controller: z.boolean().optional() }))
    .optional(),
});

export const objectSchema = z.looseObject({ apiVersion: z.string(), kind: z.string(), metadata });
export type KubeObject = z.output<typeof objectSchema>;

const requirement = <const Operators extends readonly string[]>(operators: Operators) =>
  z.strictObject({ key: z.string(), operator: z.enum(operators), values: z.array(z.string()).optional() });
const SET_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"] as const;
const nodeRequirement = requirement([...SET_OPERATORS, "Gt", "Lt"]);
export type Requirement = z.output<typeof nodeRequirement>;

const labelSelector = z.strictObject({
  matchLabels: textMap.optional(),
  matchExpressions: z.array(requirement(SET_OPERATORS)).optional(),
});
export type LabelSelector = z.output<typeof labelSelector>;

const effect = z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]);
const taint = z.looseObject({ key: z.string(), value: z.string().optional(), effect });
export type NodeTaint = z.output<typeof taint>;

const conditions = z.array(z.looseObject({ type: z.string(), status: z.string() })).optional();

export const nodeSchema = objectSchema.extend({
  spec: z.looseObject({ unschedulable: z.boolean().optional(), taints: z.array(taint).optional() }).default({}),
  status: z.looseObject({ allocatable: quantities.optional(), conditions }).default({}),
});
export type Node = z.output<typeof nodeSchema>;

const container = z.strictObject({
  ...unread(`args command env envFrom imagePullPolicy lifecycle livenessProbe ports readinessProbe resizePolicy
    restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath terminationMessagePolicy tty
    volumeDevices volumeMounts workingDir`),
  name: z.string(),
  image: z.string(),
  restartPolicy: z.string().optional(),
  resources: z
    .strictObject({ ...unread("claims"), requests: quantities.optional(), limits: quantities.optional() })
    .optional(),
});
export type Container = z.output<typeof container>;

const nodeTerm = z.strictObject({
  matchExpressions: z.array(nodeRequirement).optional(),
  matchFields: z.array(nodeRequirement).optional(),
});

const nodeSelector = z.strictObject({ nodeSelectorTerms: z.array(nodeTerm) });
export type NodeSelector = z.output<typeof nodeSelector>;

const toleration = z.strictObject({
  key: z.string().optional(),
  operator: z.enum(["Equal", "Exists"]).optional(),
  value: z.string().optional(),
  effect: effect.or(z.literal("")).optional(),
  tolerationSeconds: z.int().optional(),
});
export type Toleration = z.output<typeof toleration>;

const podSpec = z.strictObject({
  ...unread(`activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
    ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets os
    overhead preemptionPolicy readinessGates resourceClaims resources restartPolicy runtimeClassName schedulerName
    schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
    terminationGracePeriodSeconds topologySpreadConstraints`),
  containers: z.array(container).min(1),
  initContainers: z.array(container).optional(),
  nodeName: z.string().optional(),
  nodeSelector: textMap.optional(),
  tolerations: z.array(toleration).optional(),
  affinity: z
    .strictObject({
      ...unread("podAffinity podAntiAffinity"),
      nodeAffinity: z
        .strictObject({
          ...unread("preferredDuringSchedulingIgnoredDuringExecution"),
          requiredDuringSchedulingIgnoredDuringExecution: nodeSelector.optional(),
        })
        .optional(),
    })
    .optional(),
  volumes: z
    .array(
      z.looseObject({ name: z.string(), persistentVolumeClaim: z.looseObject({ claimName: z.string() }).optional() }),
    )
    .optional(),
  priorityClassName: z.string().optional(),
  priority: z.int().optional(),
});
export type PodSpec = z.output<typeof podSpec>;

export const podSchema = objectSchema.extend({
  spec: podSpec,
  status: z.looseObject({ phase: z.string().optional(), conditions }).default({}),
});
export type Pod = z.output<typeof podSchema>;

const template = z.looseObject({
  metadata: metadata.partial().default({}),
  spec: podSpec,
});
export type PodTemplate = z.output<typeof template>;

const count = z.int().min(0);

/** A Deployment, ReplicaSet or StatefulSet. */
export const replicatedSchema = objectSchema.extend({
  spec: z.strictObject({
    ...unread(`minReadySeconds ordinals paused persistentVolumeClaimRetentionPolicy progressDeadlineSeconds
      revisionHistoryLimit serviceName strategy updateStrategy`),
    podManagementPolicy: z.enum(["OrderedReady", "Parallel"]).optional(),
    replicas: count.default(1),
    selector: labelSelector,
    template,
    volumeClaimTemplates: z.array(z.looseObject({ metadata: z.looseObject({ name: z.string() }) })).optional(),
  }),
});
export type Replicated = z.output<typeof replicatedSchema>;

export const daemonSetSchema = objectSchema.extend({
  spec: z.strictObject({
    ...unread("minReadySeconds revisionHistoryLimit updateStrategy"),
    selector: labelSelector,
    template,
  }),
});
export type DaemonSet = z.output<typeof daemonSetSchema>;

export const jobSchema = objectSchema.extend({
  spec: z.strictObject({
    ...unread(`activeDeadlineSeconds backoffLimitPerIndex completionMode managedBy manualSelector maxFailedIndexes
      podFailurePolicy podReplacementPolicy selector successPolicy ttlSecondsAfterFinished`),
    template,
    parallelism: count.default(1),
    completions: count.optional(),
    backoffLimit: count.default(6),
    suspend: z.boolean().optional(),
  }),
  status: z
    .looseObject({ active: count.optional(), succeeded: count.optional(), failed: count.optional(), conditions })
    .default({}),
});
export type Job = z.output<typeof jobSchema>;

const NOT_A_SHARE = "must be a whole number or a percentage";
const share = z.union([count, z.string().regex(/^(100|\d\d?)%$/, NOT_A_SHARE)], NOT_A_SHARE);

export const budgetSchema = objectSchema.extend({
  spec: z
    .strictObject({
      selector: labelSelector.optional(),
      minAvailable: share.optional(),
      maxUnavailable: share.optional(),
      unhealthyPodEvictionPolicy: z.enum(["IfHealthyBudget", "AlwaysAllow"]).optional(),
    })
    .refine(
      (spec) => spec.minAvailable === undefined || spec.maxUnavailable === undefined,
      "minAvailable and maxUnavailable cannot be both set",
    ),
  status: z
    .looseObject({ currentHealthy: count, desiredHealthy: count, disruptionsAllowed: count, expectedPods: count })
    .default({ currentHealthy: 0, desiredHealthy: 0, disruptionsAllowed: 0, expectedPods: 0 }),
});
export type Budget = z.output<typeof budgetSchema>;

export const volumeSchema = objectSchema.extend({
  spec: z.looseObject({
    claimRef: z.looseObject({ namespace: z.string(), name: z.string() }).optional(),
    nodeAffinity: z.strictObject({ required: nodeSelector }).optional(),
  }),
});
export const claimSchema = objectSchema.extend({ spec: z.looseObject({ volumeName: z.string().optional() }) });
export const priorityClassSchema = objectSchema.extend({ value: z.int(), globalDefault: z.boolean().optional() });
