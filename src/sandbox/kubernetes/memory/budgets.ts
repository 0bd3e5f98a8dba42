import { SCALABLE_KINDS } from "../kinds.ts";
import { controllerOf, isFinished, isReady } from "../objects.ts";
import type { Budget, KubeObject, Pod, Replicated } from "../schemas.ts";
import { StatusError } from "../status.ts";
import { selects } from "./selectors.ts";
import type { Store } from "./store.ts";

const covers = ({ metadata, spec }: Budget, pod: Pod): boolean =>
  metadata.namespace === pod.metadata.namespace && selects(spec.selector, pod.metadata.labels);

/** The outermost controller that has a number of replicas. */
function scaledOwner(store: Store, item: KubeObject): Replicated | undefined {
  const reference = controllerOf(item);
  const kind = SCALABLE_KINDS.find((each) => each === reference?.kind);
  const owner = reference && kind && store.get(kind, item.metadata.namespace, reference.name);
  return owner?.kind === "ReplicaSet" && controllerOf(owner)?.kind === "Deployment" ? scaledOwner(store, owner) : owner;
}

/** Undefined if some pod's controller has no scale. Pods with no controller count for nothing. */
function expectedScale(store: Store, pods: readonly Pod[]): number | undefined {
  const owners = new Set(pods.filter(controllerOf).map((pod) => scaledOwner(store, pod)));
  return owners.has(undefined) ? undefined : [...owners].reduce((sum, owner) => sum + (owner?.spec.replicas ?? 0), 0);
}

const shareOf = (share: number | string, whole: number): number =>
  typeof share === "number" ? share : Math.ceil((Number.parseInt(share, 10) * whole) / 100);

function statusOf(store: Store, budget: Budget): Budget["status"] {
  const { minAvailable, maxUnavailable } = budget.spec;
  const pods = store.all("Pod").filter((pod) => covers(budget, pod));
  const needsScale = maxUnavailable !== undefined || typeof minAvailable === "string";
  const expectedPods = needsScale ? expectedScale(store, pods) : minAvailable === undefined ? 0 : pods.length;
  const because = (reason: string, message = ""): object[] => [
    { type: "DisruptionAllowed", status: reason === "SufficientPods" ? "True" : "False", reason, message },
  ];
  if (expectedPods === undefined) {
    const conditions = because("SyncFailed", "a pod's controller does not implement the scale subresource");
    return { ...budget.status, disruptionsAllowed: 0, conditions };
  }
  const currentHealthy = pods.filter(isReady).length;
  const desiredHealthy =
    maxUnavailable === undefined
      ? shareOf(minAvailable ?? 0, expectedPods)
      : Math.max(0, expectedPods - shareOf(maxUnavailable, expectedPods));
  const disruptionsAllowed = expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;
  return {
    observedGeneration: budget.metadata.generation,
    currentHealthy,
    desiredHealthy,
    disruptionsAllowed,
    expectedPods,
    conditions: because(disruptionsAllowed > 0 ? "SufficientPods" : "InsufficientPods"),
  };
}

export function countBudgets(store: Store): void {
  for (const budget of store.all("PodDisruptionBudget")) store.put({ ...budget, status: statusOf(store, budget) });
}

/** Throws what the Eviction API would answer if the pod's budget keeps it. */
export function checkEviction(store: Store, pod: Pod): void {
  if (isFinished(pod) || pod.status.phase === "Pending") return;
  const [budget, second] = store.all("PodDisruptionBudget").filter((each) => covers(each, pod));
  if (!budget) return;
  if (second) {
    const message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
    throw new StatusError(500, message, { reason: undefined });
  }
  const { currentHealthy, desiredHealthy, disruptionsAllowed } = budget.status;
  const isMet = currentHealthy >= desiredHealthy && desiredHealthy > 0;
  if (!isReady(pod) && (isMet || budget.spec.unhealthyPodEvictionPolicy === "AlwaysAllow")) return;
  if (disruptionsAllowed > 0) return;
  const message = `The disruption budget ${budget.metadata.name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`;
  throw new StatusError(429, "Cannot evict pod as it would violate the pod's disruption budget.", {
    details: { causes: [{ reason: "DisruptionBudget", message }] },
  });
}
