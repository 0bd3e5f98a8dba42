import type { Condition, Pod, PodName, PodStatus } from "./pod.ts";

export interface NodeFacts {
  readonly capacity: Readonly<Record<string, string>>;
  readonly conditions: readonly Condition[];
  readonly addresses: readonly { readonly type: string; readonly address: string }[];
}

export interface LogRequest extends PodName {
  readonly container: string;
  /** How many lines from the end. */
  readonly tail?: number;
  /** In RFC 3339. */
  readonly since?: string;
}

/**
 * What runs a virtual node's pods. Failures are `ServiceError`: `rejected` is the provider's verdict on a pod, and
 * `transient` says nothing about it.
 */
export interface Provider {
  createPod(pod: Pod): Promise<void>;
  updatePod(pod: Pod): Promise<void>;
  /** It resolves only once the pod is gone, or if it never was there. */
  deletePod(pod: Pod): Promise<void>;
  getPod(name: PodName): Promise<Pod | undefined>;
  getPodStatus(name: PodName): Promise<PodStatus | undefined>;
  getPods(): Promise<Pod[]>;
  getContainerLogs(request: LogRequest): Promise<string>;
  describeNode(): Promise<NodeFacts>;
}
