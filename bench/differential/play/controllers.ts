import { controllerOf } from "../../../src/sandbox/kubernetes/objects.ts";
import {
  appOf,
  conditionOf,
  daemonNodeOf,
  hasLabels,
  isActive,
  isHealthy,
  isTerminating,
  isUnscheduled,
  tolerates,
} from "./pods.ts";

// These say only whether a controller still has work to do. A mistake in them makes a play wait until it fails.

export const hasFailed = (job) => ["Failed", "FailureTarget"].some((type) => conditionOf(job, type));

const keepsCount = ({ spec }, pods) => pods.filter(isActive).length === spec.replicas;

/** An ordered StatefulSet makes a pod only when all before it are Ready. */
export function wouldCreate({ metadata, spec }, ordinal, pods) {
  const isUp = (n) => pods.some((pod) => pod.metadata.name === `${metadata.name}-${n}` && isHealthy(pod));
  return spec.podManagementPolicy === "Parallel" || [...Array(ordinal).keys()].every(isUp);
}

const IS_DONE = {
  Deployment: keepsCount,
  ReplicaSet: keepsCount,
  ReplicationController: keepsCount,

  StatefulSet: (owner, pods) =>
    [...Array(owner.spec.replicas).keys()].every(
      (n) => pods.some((pod) => pod.metadata.name === `${owner.metadata.name}-${n}`) || !wouldCreate(owner, n, pods),
    ),

  DaemonSet({ spec: { template } }, pods, cluster) {
    const fits = (node, effects) =>
      node && hasLabels(node, template.spec.nodeSelector) && tolerates(template.spec, node, effects);
    const wanted = cluster.all("Node").filter((node) => fits(node, ["NoSchedule", "NoExecute"]));
    const mayStay = (pod) => fits(cluster.named("Node", daemonNodeOf(pod)), ["NoExecute"]);
    const isOrphan = (pod) => pod.spec.nodeName && !cluster.named("Node", pod.spec.nodeName);
    return (
      wanted.every(({ metadata }) => pods.some((pod) => daemonNodeOf(pod) === metadata.name)) &&
      pods.every((pod) => isTerminating(pod) || isOrphan(pod) || mayStay(pod))
    );
  },

  Job({ metadata, spec }, pods, cluster) {
    if (hasFailed(cluster.named("Job", metadata.name))) return !pods.some(isActive);
    // With a failure policy, a Job replaces a pod only once it has stopped.
    const counts = spec.podFailurePolicy ? (pod) => pod.status.phase !== "Failed" : isActive;
    return pods.filter(counts).length >= spec.parallelism;
  },
};

export const isOwner = ({ kind }) => kind in IS_DONE;

/** Something that the control plane will do of its own accord, or nothing if it waits for a kubelet or for us. */
export function outstandingWork(cluster, owners) {
  const pods = cluster.pods();
  const lagging = owners.find((owner) => {
    const own = pods.filter((pod) => appOf(pod) === owner.metadata.name);
    return !own.filter(isActive).every(controllerOf) || !IS_DONE[owner.kind](owner, own, cluster);
  });
  if (lagging) return `the controller of ${lagging.kind} ${lagging.metadata.name}`;

  for (const { metadata, spec } of cluster.all("Node")) {
    const has = (name) => (spec.taints ?? []).some(({ key }) => key === `node.kubernetes.io/${name}`);
    if (has("not-ready") || has("unschedulable") !== Boolean(spec.unschedulable)) {
      return `the taints of ${metadata.name}`;
    }
  }
  for (const pod of pods) {
    const { name, deletionGracePeriodSeconds } = pod.metadata;
    const node = cluster.named("Node", pod.spec.nodeName);
    if (isUnscheduled(pod) && !conditionOf(pod, "PodScheduled")) return `the scheduler to try ${name}`;
    if (node && isActive(pod) && !tolerates(pod.spec, node, ["NoExecute"])) return `a taint to remove ${name}`;
    if (deletionGracePeriodSeconds === 0) return `the finalizers of ${name}`;
  }
  return undefined;
}
