import { holds, truth } from "./conditions.ts";
import type { Pod, PodStatus } from "./pod.ts";

/** How a pod stands, where nothing is known of its containers one by one. */
export interface Standing {
  readonly phase: "Pending" | "Running" | "Succeeded" | "Failed";
  readonly ready?: boolean;
  readonly reason?: string;
  readonly message?: string;
}

/** What a kubelet gives a container whose end it did not see. */
const UNKNOWN_EXIT = 137;

/** Without these, kubectl shows 0/1 whatever the pod's conditions say. */
export function containerStatusesOf({ spec }: Pod, status: PodStatus): PodStatus["containerStatuses"] {
  const { phase = "Pending", reason, message, startTime } = status;
  const states: Record<string, Record<string, unknown>> = {
    Running: { running: { startedAt: startTime } },
    Succeeded: { terminated: { exitCode: 0, reason: reason ?? "Completed" } },
    Failed: { terminated: { exitCode: UNKNOWN_EXIT, reason, message } },
  };
  const state = states[phase] ?? { waiting: { reason: reason ?? "ContainerCreating", message } };
  const ready = holds(status.conditions, "Ready");
  const started = phase === "Running";
  return spec.containers.map(({ name, image }) => ({
    name,
    image,
    imageID: "",
    restartCount: 0,
    ready,
    started,
    state,
  }));
}

export function statusOf({ phase, ready = false, reason, message }: Standing): PodStatus {
  const readiness = ready ? { status: truth(true) } : { status: truth(false), reason, message };
  const conditions = [
    { type: "Initialized", status: truth(true) },
    { type: "ContainersReady", ...readiness },
    { type: "Ready", ...readiness },
  ];
  return { phase, reason, message, conditions };
}

/** A Failed one would only be made again. */
export const OF_DAEMON_SET: Standing = {
  phase: "Pending",
  reason: "DaemonSetNotSupported",
  message: "A virtual node runs no DaemonSet. Give this one a node affinity of `type NotIn [virtual-kubelet]`.",
};
