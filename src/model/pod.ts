import type { TextMap } from "./desired.ts";

// A pod, reduced to what decides where it can run. Equal parts of different pods are one object, so that a large
// cluster takes little memory, and so that the forecast can tell pods of a kind by identity.

/** `cpu` is in thousandths of a core. Everything else is in whole units, such as bytes. */
export type Resources = Readonly<Record<string, number>>;

export interface Requirement {
  readonly key: string;
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  readonly values: readonly string[];
}

/** All must hold, so an empty selector matches everything. One that is left out matches nothing. */
export type Selector = readonly Requirement[];

/** Unlike a selector, a term with no requirement at all matches no node. */
export interface NodeTerm {
  readonly labels: Selector;
  readonly fields: Selector;
}

/** An empty key or effect stands for any. */
export interface Toleration {
  readonly key: string;
  readonly operator: "Equal" | "Exists" | "Gt" | "Lt";
  readonly value: string;
  readonly effect: string;
  readonly seconds?: number;
}

/** What a pod asks of a node, whatever else runs there. */
export interface NodeRules {
  readonly nodeSelector: Selector;
  /** One term must hold. Left out for a DaemonSet's pod, where it only names the pod's own node. */
  readonly required?: readonly NodeTerm[];
  readonly preferred: readonly { readonly weight: number; readonly term: NodeTerm }[];
  readonly tolerations: readonly Toleration[];
}

export interface PodTerm {
  readonly selector?: Selector;
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: Selector;
  readonly matchLabelKeys: readonly string[];
  readonly mismatchLabelKeys: readonly string[];
  readonly topologyKey: string;
}

export interface Spread {
  readonly selector?: Selector;
  readonly matchLabelKeys: readonly string[];
  readonly topologyKey: string;
  readonly maxSkew: number;
  readonly minDomains: number;
  /** `DoNotSchedule`, as opposed to `ScheduleAnyway`. */
  readonly hard: boolean;
  readonly honorsAffinity: boolean;
  readonly honorsTaints: boolean;
}

export interface HostPort {
  /** `0.0.0.0` if none is given. */
  readonly ip: string;
  readonly protocol: string;
  readonly port: number;
}

export interface PodSpec {
  /** As the scheduler totals them, with init containers, sidecars, pod-level requests and overhead. */
  readonly requests: Resources;
  /** `cpu` and `memory` as the scheduler scores them: a container that asks for none counts as 100m and 200Mi. */
  readonly scoredRequests: Resources;
  readonly nodeRules: NodeRules;
  readonly hostPorts: readonly HostPort[];
  readonly affinity: readonly PodTerm[];
  readonly antiAffinity: readonly PodTerm[];
  /** Anti-affinity has a negative weight. */
  readonly preferences: readonly { readonly weight: number; readonly term: PodTerm }[];
  readonly spread: readonly Spread[];
  /** A template has only the class. */
  readonly priority?: number;
  readonly priorityClassName?: string;
  readonly neverPreempts: boolean;
  readonly schedulerName: string;
  readonly hasSchedulingGates: boolean;
  /** Whether it claims devices through dynamic resource allocation. */
  readonly hasResourceClaims: boolean;
  readonly hostNetwork: boolean;
  /** Whether IRSA or EKS Pod Identity gives it an AWS role. */
  readonly hasOwnRole: boolean;
  /** Whether it has an `emptyDir` on disk or a `hostPath`. */
  readonly hasLocalData: boolean;
  /** The ids of EBS volumes that it names itself, with no claim. */
  readonly inlineDisks: readonly string[];
  /** The storage class of each generic ephemeral volume; an empty name is the default class. */
  readonly ephemeralClasses: readonly string[];
  readonly graceSeconds: number;
  /** Its containers' images, without tag or digest. */
  readonly images: readonly string[];
}

export interface OwnerReference {
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

export interface PodTemplate {
  readonly labels: TextMap;
  readonly spec: PodSpec;
  /** The PersistentVolumeClaims that it names. */
  readonly claims: readonly string[];
  readonly nodeName?: string;
}

export interface Pod extends PodTemplate {
  readonly namespace: string;
  readonly name: string;
  /** Its controller. An owner that does not control it does not count. */
  readonly owner?: OwnerReference;
  readonly phase: "Pending" | "Running" | "Succeeded" | "Failed" | "Unknown";
  readonly ready: boolean;
  readonly terminating: boolean;
  readonly mirror: boolean;
  readonly finalizers: readonly string[];
  /** Milliseconds since the epoch. */
  readonly startedAt?: number;
}
