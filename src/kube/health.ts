import type { V1LabelSelector, V1Pod } from "@kubernetes/client-node";
import { CRD, type Ref, typeOf } from "../model/blueprint/inventory.ts";
import type { Kube } from "./client.ts";

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

type Counter =
  | "observedGeneration"
  | "replicas"
  | "updatedReplicas"
  | "availableReplicas"
  | "readyReplicas"
  | "succeeded"
  | "desiredNumberScheduled"
  | "updatedNumberScheduled"
  | "numberAvailable";

/** The parts of a workload or CRD that tell how it is doing. */
export interface Watched {
  readonly metadata: { readonly generation?: number };
  readonly spec?: {
    readonly replicas?: number;
    readonly paused?: boolean;
    readonly suspend?: boolean;
    readonly selector?: V1LabelSelector;
    readonly updateStrategy?: { readonly type?: string; readonly rollingUpdate?: { readonly partition?: number } };
  };
  readonly status?: Readonly<Partial<Record<Counter, number>>> & { readonly conditions?: readonly Condition[] };
}

export interface Health {
  /** What is lacking, if anything. */
  readonly lack?: string;
  /** Whether waiting cannot help. */
  readonly hopeless?: boolean;
  /** It rises as a rollout gets on. */
  readonly progress: number;
}

export const holding = ({ status }: Pick<Watched, "status">, type: string): Condition | undefined =>
  status?.conditions?.find((condition) => condition.type === type && condition.status === "True");

/** `due` of the `wanted` pods have to be of the new template, and `old` are yet to go. */
function rollout(
  object: Watched,
  pods: { wanted: number; due: number; updated: number; ready: number; old?: number },
): Health {
  const { wanted, due, updated, ready, old = 0 } = pods;
  const { observedGeneration = 0 } = object.status ?? {};
  if (observedGeneration < (object.metadata.generation ?? 1)) return { lack: "has not been taken up yet", progress: 0 };
  const progress = updated + Math.min(ready, updated);
  const cause = holding(object, "ReplicaFailure")?.message;
  const has = (count: string): Health => ({ lack: `has ${count}${cause ? ` (${cause})` : ""}`, progress });
  if (updated < due) return has(`${updated} of ${due} pods updated`);
  if (ready < wanted) return has(`${ready} of ${wanted} pods ready`);
  return old > 0 ? has("old pods left, as the new ones are not ready") : { progress };
}

const JUDGES: Readonly<Record<string, (object: Watched) => Health>> = {
  "apps/Deployment"(object) {
    const { replicas: wanted = 1, paused } = object.spec ?? {};
    const { replicas = 0, updatedReplicas: updated = 0, availableReplicas: ready = 0 } = object.status ?? {};
    return paused ? { progress: 0 } : rollout(object, { wanted, due: wanted, updated, ready, old: replicas - updated });
  },
  "apps/StatefulSet"(object) {
    const { replicas: wanted = 1, updateStrategy } = object.spec ?? {};
    const { updatedReplicas: updated = 0, readyReplicas: ready = 0 } = object.status ?? {};
    const due = updateStrategy?.type === "OnDelete" ? 0 : wanted - (updateStrategy?.rollingUpdate?.partition ?? 0);
    return rollout(object, { wanted, due, updated, ready });
  },
  "apps/DaemonSet"(object) {
    const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = object.status ?? {};
    const due = object.spec?.updateStrategy?.type === "OnDelete" ? 0 : wanted;
    return rollout(object, { wanted, due, updated: updatedNumberScheduled, ready: numberAvailable });
  },
  "batch/Job"(object) {
    const progress = object.status?.succeeded ?? 0;
    const failure = holding(object, "Failed");
    if (failure) return { lack: `has failed${failure.reason ? ` (${failure.reason})` : ""}`, hopeless: true, progress };
    return holding(object, "Complete") || object.spec?.suspend ? { progress } : { lack: "has not finished", progress };
  },
  [CRD](object) {
    const cause = object.status?.conditions?.find(({ status }) => status === "False")?.message;
    const lack = holding(object, "Established") ? undefined : `is not established${cause ? ` (${cause})` : ""}`;
    return { lack, progress: 0 };
  },
};

export const hasHealth = (ref: Ref): boolean => typeOf(ref) in JUDGES;

export function healthOf(ref: Ref, object: Watched | undefined): Health {
  // A Job may be set to go once it has finished.
  if (!object) return { lack: ref.kind === "Job" ? undefined : "is missing", progress: 0 };
  return JUDGES[typeOf(ref)]?.(object) ?? { progress: 0 };
}

function troubleOf({ status }: V1Pod): string | undefined {
  const { conditions = [], initContainerStatuses = [], containerStatuses = [], phase } = status ?? {};
  if (phase === "Succeeded" || holding({ status: { conditions } }, "Ready")) return undefined;
  const unscheduled = conditions.find((condition) => condition.type === "PodScheduled" && condition.status === "False");
  if (unscheduled) return `fits on no node: ${unscheduled.message ?? unscheduled.reason}`;
  const container = [...initContainerStatuses, ...containerStatuses].find(({ ready }) => !ready);
  if (!container) return `is ${phase ?? "Pending"}`;
  const { waiting, terminated } = container.state ?? {};
  // A container's own last words may hold anything, so only the kubelet's are passed on.
  const state = waiting
    ? [waiting.reason, waiting.message].filter(Boolean).join(": ")
    : terminated && `exit code ${terminated.exitCode}`;
  return `is not ready, for its container ${container.name}: ${state || "its readiness probe fails"}`;
}

/** One of a workload's pods that is not ready, and why. */
export async function troubledPod(kube: Kube, { namespace }: Ref, { spec }: Watched): Promise<string | undefined> {
  const labelSelector = Object.entries(spec?.selector?.matchLabels ?? {})
    .map((pair) => pair.join("="))
    .join(",");
  if (!labelSelector) return undefined;
  for await (const pods of kube.pages<V1Pod>(`/api/v1/namespaces/${namespace}/pods`, { labelSelector })) {
    const pod = pods.find((each) => !each.metadata?.deletionTimestamp && troubleOf(each));
    if (pod) return `Pod ${pod.metadata?.name} ${troubleOf(pod)?.replace(/\.$/, "")}.`;
  }
  return undefined;
}
