import { nextStatus } from "../../../src/sandbox/kubernetes/steering.ts";
import { isActive, isOwnedBy, isTerminating } from "./pods.ts";

// Unlike the sandbox's kubelets, this one acts only when told to. Real containers take far longer to stop and start
// than controllers take to react, and a play has to keep that order however busy the machine is.

/** Pods that were asked to stop, or whose node has gone. */
export const podsToStop = (cluster) =>
  cluster.pods().filter((pod) => {
    const { nodeName } = pod.spec;
    const isOrphan = nodeName && !cluster.named("Node", nodeName);
    return (isTerminating(pod) || isOrphan) && pod.metadata.deletionGracePeriodSeconds !== 0;
  });

export const podsToStart = (cluster) =>
  cluster.pods().filter((pod) => pod.spec.nodeName && isActive(pod) && !pod.status.startTime);

export async function stop(cluster, pod) {
  if (isOwnedBy("Job", pod)) await cluster.patch("Pod", pod, { status: { phase: "Failed" } });
  await cluster.remove("Pod", pod);
}

export function start(cluster, pod) {
  // A Service lists only pods that have an address.
  const status = { ...nextStatus(pod, new Date()), podIP: "10.0.0.1" };
  // A Job waits ten seconds or more before it replaces a pod, counting from when the pod's containers ended.
  if (isOwnedBy("Job", pod)) {
    const state = { terminated: { exitCode: 137, finishedAt: "2020-01-01T00:00:00Z" } };
    for (const container of status.containerStatuses) container.state = state;
  }
  return cluster.patch("Pod", pod, { status });
}
