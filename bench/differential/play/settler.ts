import { DEDICATED, workload } from "../manifests.ts";
import { outstandingWork, wouldCreate } from "./controllers.ts";
import { podsToStart, podsToStop, start, stop } from "./kubelet.ts";
import { appOf, conditionOf, healthyUnder, isOwnedBy, isUnscheduled } from "./pods.ts";

// These waits only keep a play's pace natural. No outcome rests on them: `quiet` proves what they merely wait for.
const PREEMPTION_MS = 3000;
const BUDGET_MS = 300;

/** Lets a cluster come to rest, judging by its state and never by the clock. */
export class Settler {
  /** The controllers that should have their pods. */
  owners = [];
  /** Whether pods stop at once, racing their replacements, or only after these were tried. */
  podsStopAtOnce = false;
  /** Counts the changes that could make room for a pod. */
  #changes = 0;
  #probedAt = 0;
  #probedNodes = "";
  #createdAt = new Map();
  #bound = new Set();

  constructor(cluster) {
    this.cluster = cluster;
    cluster.on("Pod", ({ metadata: { uid }, spec }, isDeleted) => {
      if (!this.#createdAt.has(uid)) this.#createdAt.set(uid, this.#changes);
      if (spec.nodeName && (isDeleted || !this.#bound.has(uid))) this.#changes++;
      if (spec.nodeName) this.#bound.add(uid);
    });
  }

  /** Runs the kubelets until every controller has done its work. */
  async settle() {
    const { cluster } = this;
    const outstanding = () => outstandingWork(cluster, this.owners);
    const hurries = () => this.podsStopAtOnce && podsToStop(cluster).length > 0;
    const isPreempting = () => cluster.pods().some((pod) => isUnscheduled(pod) && pod.status.nominatedNodeName);
    for (;;) {
      await cluster.until(outstanding, () => hurries() || !outstanding());
      const [stopping, starting] = [podsToStop(cluster), podsToStart(cluster)];
      if (stopping.length > 0) await Promise.all(stopping.map((pod) => stop(cluster, pod)));
      else if (this.#schedulerMayLag()) await this.#probeScheduler();
      else if (isPreempting()) await this.#awaitPreemption(isPreempting);
      else if (starting.length > 0) await Promise.all(starting.map((pod) => start(cluster, pod)));
      else break;
    }
    await cluster.within(BUDGET_MS, () => this.#staleBudgets().length === 0);
    await Promise.all(this.#staleBudgets().map((budget) => this.#recount(budget)));
  }

  /** Settles, and makes sure that waiting longer would change nothing. */
  async quiet() {
    await this.settle();
    for (let untried = this.#untried(); untried.length > 0; untried = this.#untried()) {
      const first = Math.max(...untried.map(({ spec }) => spec.priority));
      await Promise.all(untried.filter(({ spec }) => spec.priority === first).map((pod) => this.#renew(pod)));
      await this.settle();
    }
    await Promise.all(this.cluster.all("PodDisruptionBudget").map((budget) => this.#recount(budget)));
    await this.cluster.until("the budgets", () => this.#staleBudgets().length === 0);
  }

  async #awaitPreemption(isPreempting) {
    const { cluster } = this;
    if (await cluster.within(PREEMPTION_MS, () => !isPreempting() || podsToStop(cluster).length > 0)) return;
    const stuck = cluster.pods().filter((pod) => isUnscheduled(pod) && pod.status.nominatedNodeName);
    await Promise.all(stuck.map((pod) => this.#renew(pod)));
  }

  #nodeState = () =>
    JSON.stringify(this.cluster.all("Node").map(({ metadata, spec }) => [metadata.uid, metadata.labels, spec]));

  #schedulerMayLag = () =>
    this.#probedNodes !== this.#nodeState() || (this.#probedAt !== this.#changes && this.#untried().length > 0);

  /**
   * Has the scheduler turn down a pod of the lowest priority. By then it has seen every earlier change to pods, and its
   * reasons tell whether it sees the nodes as they are.
   */
  async #probeScheduler() {
    const { cluster } = this;
    const state = this.#nodeState();
    const nodes = cluster.all("Node").map(({ spec }) => spec);
    const repels = ({ key, effect }) => key !== DEDICATED && effect !== "PreferNoSchedule";
    const expected = [
      nodes.length,
      nodes.filter(({ unschedulable }) => unschedulable).length,
      nodes.filter(({ unschedulable, taints }) => !unschedulable && taints?.some(repels)).length,
    ];
    const changes = this.#changes;
    const probe = await cluster.create(PROBE);
    const refusal = () => conditionOf(cluster.current("Pod", probe), "PodScheduled")?.message;
    await cluster.until("the scheduler to try a probe", refusal);
    const seen = [/^0\/(\d+) nodes/g, /(\d+) node\(s\) were unschedulable/g, /(\d+) node\(s\) had untolerated/g].map(
      (pattern) => [...refusal().matchAll(pattern)].reduce((sum, [, count]) => sum + Number(count), 0),
    );
    await cluster.remove("Pod", probe);
    if (String(seen) !== String(expected)) return;
    this.#probedAt = changes;
    if (this.#probedNodes !== state) this.#probedAt = ++this.#changes;
    this.#probedNodes = state;
  }

  /** The unscheduled pods that are older than the last change, and that their owner would make again. */
  #untried() {
    const pods = this.cluster.pods();
    const isRenewable = (pod) => {
      if (!isOwnedBy("StatefulSet", pod)) return true;
      const owner = this.owners.find(({ metadata }) => metadata.name === appOf(pod));
      return wouldCreate(owner, Number(pod.metadata.name.split("-").at(-1)), pods);
    };
    return pods.filter(
      (pod) => isUnscheduled(pod) && this.#createdAt.get(pod.metadata.uid) < this.#changes && isRenewable(pod),
    );
  }

  /**
   * The scheduler tries a pod again only after changes that it thinks relevant, or else after five minutes, and does
   * not say when it has. A new pod in its place is sure to be tried.
   */
  async #renew(stale) {
    const { cluster } = this;
    // Without its finalizer, a Job does not count the pod as a failure.
    if (stale.metadata.finalizers) await cluster.patch("Pod", stale, { metadata: { finalizers: null } });
    const pod = cluster.current("Pod", stale);
    if (!pod || !isUnscheduled(pod)) return;
    await cluster.remove("Pod", pod, { resourceVersion: pod.metadata.resourceVersion });
    if (!pod.metadata.ownerReferences && !cluster.current("Pod", pod)) await cluster.create(copyOf(pod));
  }

  #staleBudgets = () =>
    this.cluster.all("PodDisruptionBudget").filter((budget) => {
      const { reason } = conditionOf(budget, "DisruptionAllowed") ?? {};
      if (reason === "SyncFailed") return false;
      const { currentHealthy, disruptedPods } = budget.status;
      return !reason || disruptedPods || currentHealthy !== healthyUnder(budget, this.cluster.pods());
    });

  /** The disruption controller writes the condition again when it has counted afresh. */
  async #recount(budget) {
    const { cluster } = this;
    await cluster.patch("PodDisruptionBudget", budget, { status: { conditions: null, disruptedPods: null } });
    await cluster.until(`budget ${budget.metadata.name}`, () =>
      conditionOf(cluster.current("PodDisruptionBudget", budget), "DisruptionAllowed"),
    );
  }
}

const PROBE = workload("Pod", "probe", {
  namespace: "default",
  pod: {
    priorityClassName: "last",
    nodeSelector: { nowhere: "" },
    tolerations: [{ key: DEDICATED, operator: "Exists" }],
  },
});

/** A pod to create in the image of another, with no owner. */
export function copyOf({ metadata: { name, namespace, labels, annotations }, spec }) {
  // The API server merges `matchLabelKeys` into the selector, and refuses a pod in which that was done already.
  const unmerged = (_, value) => {
    if (!value?.matchLabelKeys) return value;
    const matchExpressions = value.labelSelector.matchExpressions?.filter(
      ({ key }) => !value.matchLabelKeys.includes(key),
    );
    return { ...value, labelSelector: { ...value.labelSelector, matchExpressions } };
  };
  const metadata = { name, namespace, labels, annotations };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: JSON.parse(JSON.stringify(spec), unmerged) };
}
