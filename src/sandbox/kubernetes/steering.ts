import { isFinished, isReady, timestamp } from "./objects.ts";
import { PHASE_ANNOTATION, PHASES, type Pod, READY_ANNOTATION } from "./schemas.ts";

// No container runs in the sandbox. Annotations on a pod say how it would have fared.

export { PHASE_ANNOTATION, READY_ANNOTATION };

type Phase = (typeof PHASES)[number];

function containerState(phase: Phase, ready: boolean, at: string): object {
  if (phase === "Pending") return { waiting: { reason: "ContainerCreating" } };
  if (phase === "Running") return ready ? { running: { startedAt: at } } : { waiting: { reason: "CrashLoopBackOff" } };
  const outcome = phase === "Succeeded" ? { exitCode: 0, reason: "Completed" } : { exitCode: 1, reason: "Error" };
  return { terminated: { ...outcome, startedAt: at, finishedAt: at } };
}

export function statusIn(phase: Phase, ready: boolean, pod: Pod, now: Date): Pod["status"] {
  const at = timestamp(now);
  const conditions = { PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready };
  return {
    phase,
    startTime: pod.status.startTime ?? at,
    conditions: Object.entries(conditions).map(([type, holds]) => ({
      type,
      status: holds ? "True" : "False",
      lastTransitionTime: at,
    })),
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: "",
      ready,
      restartCount: 0,
      state: containerState(phase, ready, at),
    })),
  };
}

/** What the kubelet of a bound pod reports next, or undefined if it has nothing new to say. */
export function nextStatus(pod: Pod, now: Date): Pod["status"] | undefined {
  if (isFinished(pod)) return undefined;
  const { annotations = {} } = pod.metadata;
  const phase = PHASES.find((each) => each === annotations[PHASE_ANNOTATION]) ?? "Running";
  const ready = phase === "Running" && annotations[READY_ANNOTATION] !== "false";
  const reported = pod.status.startTime !== undefined && pod.status.phase === phase && isReady(pod) === ready;
  return reported ? undefined : statusIn(phase, ready, pod, now);
}
