import { hasFailed } from "./controllers.ts";
import {
  appOf,
  conditionOf,
  covers,
  daemonNodeOf,
  healthyUnder,
  isActive,
  isHealthy,
  isMirror,
  isOwnedBy,
  isTerminating,
  isUnscheduled,
} from "./pods.ts";

/** Watches one play, keeps a log of it, and says what went wrong. */
export class Witness {
  log = [];
  /** The nodes that are being drained, or that were and are still there. */
  draining = new Set();
  /** The workloads that have had a pod evicted. */
  evicted = new Set();
  /** How many replacements have landed on a node that was being drained. */
  returns = 0;
  /** Whether an eviction was refused, a replacement had to wait for room, or a pod was preempted. */
  strained = false;
  #harms = new Map();
  #latest;

  constructor(cluster) {
    this.cluster = cluster;
    this.before = cluster.pods();
    this.nodesBefore = cluster.all("Node").map(({ metadata }) => metadata.name);
    this.failedBefore = cluster
      .all("Job")
      .filter(hasFailed)
      .map(({ metadata }) => metadata.name);
    this.#latest = new Map(this.before.map((pod) => [pod.metadata.uid, pod]));
    cluster.on("Pod", this.#see);
  }

  note = (line) => void (this.log.at(-1) === line || this.log.push(line));

  harm(kind, workload, detail) {
    const key = `${kind} ${workload}`;
    if (!this.#harms.has(key)) this.#harms.set(key, { kind, workload, detail });
  }

  #see = (pod) => {
    const { uid, name, namespace } = pod.metadata;
    if (namespace === "default" || isMirror(pod)) return;
    const earlier = this.#latest.get(uid);
    this.#latest.set(uid, pod);
    const { nodeName } = pod.spec;
    if (nodeName && !earlier?.spec.nodeName) {
      this.note(`${name} lands on ${nodeName}`);
      if (this.draining.has(nodeName) && this.evicted.has(appOf(pod))) {
        this.returns++;
        this.harm("returns", appOf(pod), `${name} landed on ${nodeName}, which was being drained`);
      }
    }
    if (isUnscheduled(pod) && refusalOf(pod) && !(earlier && refusalOf(earlier))) {
      this.note(`${name} waits: ${refusalOf(pod)}`);
      this.strained ||= this.evicted.has(appOf(pod));
    }
    const cause = conditionOf(pod, "DisruptionTarget")?.reason;
    if (earlier && !isTerminating(earlier) && isTerminating(pod) && cause && cause !== "EvictionByEvictionAPI") {
      this.note(`${name} is removed from ${nodeName}: ${cause}`);
      this.strained ||= cause === "PreemptionByScheduler";
      if (isHealthy(earlier)) this.#checkBudgets(pod, cause);
    }
  };

  #checkBudgets(pod, cause) {
    for (const budget of this.cluster.all("PodDisruptionBudget").filter((each) => covers(each, pod))) {
      const [healthy, { desiredHealthy }] = [healthyUnder(budget, this.cluster.pods()), budget.status];
      if (healthy >= desiredHealthy) continue;
      const detail = `${cause} left budget ${budget.metadata.name} ${healthy} of the ${desiredHealthy} pods it needs`;
      this.harm("budget", appOf(pod), detail);
    }
  }

  leave = () => this.cluster.off("Pod", this.#see);

  /** All the harm that was done. The cluster must be quiet. */
  harms() {
    const { cluster } = this;
    const isLasting = (name) => this.nodesBefore.includes(name) && cluster.named("Node", name);
    const counts = (pod) => !isMirror(pod) && (!isOwnedBy("DaemonSet", pod) || isLasting(daemonNodeOf(pod)));
    const running = (pods, app) =>
      pods.filter((pod) => appOf(pod) === app && counts(pod) && isActive(pod) && pod.spec.nodeName).length;

    for (const app of new Set(this.before.map(appOf))) {
      const [before, after] = [running(this.before, app), running(cluster.pods(), app)];
      if (after >= before) continue;
      const waiting = cluster.pods().find((pod) => appOf(pod) === app && isUnscheduled(pod));
      const detail = `${after} of ${before} pods are left${waiting ? `: ${refusalOf(waiting)}` : ""}`;
      this.harm(waiting ? "pending" : "lost", app, detail);
    }
    // A StatefulSet's member has data of its own, so no sibling makes up for it.
    for (const member of this.before.filter(
      (pod) => isOwnedBy("StatefulSet", pod) && isActive(pod) && pod.spec.nodeName,
    )) {
      const { name } = member.metadata;
      const now = cluster.pods().find((pod) => pod.metadata.name === name && appOf(pod) === appOf(member));
      if (!now?.spec.nodeName) this.harm(now ? "pending" : "lost", appOf(member), `${name} has no node`);
    }
    for (const { metadata } of cluster.all("Job").filter(hasFailed)) {
      if (!this.failedBefore.includes(metadata.name)) this.harm("lost", metadata.name, "the Job failed");
    }
    return [...this.#harms.values()];
  }
}

const refusalOf = (pod) => conditionOf(pod, "PodScheduled")?.message?.replace(/\.? (no new claims|preemption:).*/, "");
