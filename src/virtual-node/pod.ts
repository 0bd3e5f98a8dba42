import { z } from "zod";

// The parts of a Pod that a virtual node reads. Every other field passes through, since a provider may want it.

const strings = z.record(z.string(), z.string());
const reference = z.looseObject({ name: z.string(), optional: z.boolean().optional() });
const keyReference = reference.extend({ key: z.string() });

const variable = z.looseObject({
  name: z.string(),
  value: z.string().optional(),
  valueFrom: z
    .looseObject({
      configMapKeyRef: keyReference.optional(),
      secretKeyRef: keyReference.optional(),
      fieldRef: z.looseObject({ fieldPath: z.string() }).optional(),
    })
    .optional(),
});

const container = z.looseObject({
  name: z.string(),
  image: z.string().optional(),
  command: z.array(z.string()).optional(),
  args: z.array(z.string()).optional(),
  env: z.array(variable).optional(),
  envFrom: z
    .array(
      z.looseObject({
        prefix: z.string().optional(),
        configMapRef: reference.optional(),
        secretRef: reference.optional(),
      }),
    )
    .optional(),
});

export const conditionSchema = z.looseObject({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: z.string().optional(),
});

export const podStatusSchema = z.looseObject({
  phase: z.string().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  startTime: z.string().optional(),
  conditions: z.array(conditionSchema).optional(),
  containerStatuses: z.array(z.looseObject({ name: z.string(), state: z.looseObject({}).optional() })).optional(),
});

/** They go into paths of the API, where a slash or a dot alone would name something else. */
export const objectName = z.string().regex(/^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/);

const podSpec = z.looseObject({
  containers: z.array(container).default([]),
  initContainers: z.array(container).optional(),
  nodeName: z.string().optional(),
  serviceAccountName: z.string().optional(),
  restartPolicy: z.string().optional(),
  enableServiceLinks: z.boolean().optional(),
  activeDeadlineSeconds: z.number().optional(),
  imagePullSecrets: z.array(z.looseObject({ name: z.string().optional() })).optional(),
  readinessGates: z.array(z.looseObject({ conditionType: z.string() })).optional(),
  volumes: z.array(z.looseObject({ name: z.string() })).optional(),
  tolerations: z
    .array(z.looseObject({ key: z.string().optional(), tolerationSeconds: z.number().optional() }))
    .optional(),
});

export const podSchema = z.looseObject({
  metadata: z.looseObject({
    namespace: objectName,
    name: objectName,
    uid: z.string().optional(),
    resourceVersion: z.string().optional(),
    deletionTimestamp: z.string().optional(),
    labels: strings.optional(),
    annotations: strings.optional(),
    ownerReferences: z.array(z.looseObject({ kind: z.string() })).optional(),
  }),
  spec: podSpec.default({ containers: [] }),
  status: podStatusSchema.optional(),
});

export type Pod = z.infer<typeof podSchema>;
export type PodStatus = z.infer<typeof podStatusSchema>;
export type Container = z.infer<typeof container>;
export type Variable = z.infer<typeof variable>;
export type Condition = z.infer<typeof conditionSchema>;

export interface PodName {
  readonly namespace: string;
  readonly name: string;
}

export const keyOf = ({ namespace, name }: PodName): string => `${namespace}/${name}`;

export const pathOf = ({ namespace, name }: PodName): string => `/api/v1/namespaces/${namespace}/pods/${name}`;

export const isFinished = ({ status }: Pod): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";

export const isOfDaemonSet = ({ metadata }: Pod): boolean =>
  !!metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");
