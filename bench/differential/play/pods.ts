import { controllerOf, isFinished, isReady } from "../../../src/sandbox/kubernetes/objects.ts";
import { MIRROR } from "../manifests.ts";

export const appOf = (pod) => pod.metadata.labels.app;
export const conditionOf = ({ status }, type) => status.conditions?.find((condition) => condition.type === type);
export const isMirror = (pod) => pod.metadata.annotations?.[MIRROR] !== undefined;
export const isOwnedBy = (kind, pod) => controllerOf(pod)?.kind === kind;
export const isTerminating = (pod) => pod.metadata.deletionTimestamp !== undefined;
export const isActive = (pod) => !isTerminating(pod) && !isFinished(pod);
export const isHealthy = (pod) => !isTerminating(pod) && isReady(pod);
export const isUnscheduled = (pod) => isActive(pod) && !pod.spec.nodeName;

/** An unscheduled pod of a DaemonSet names its node in its affinity. */
export const daemonNodeOf = ({ spec }) =>
  spec.nodeName ??
  spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0]
    .values[0];

export const hasLabels = ({ metadata }, wanted = {}) =>
  Object.entries(wanted).every(([key, value]) => metadata.labels[key] === value);

/** The budgets of a case use no operator but `In`. */
export const covers = ({ metadata, spec: { selector } }, pod) =>
  selector !== undefined &&
  metadata.namespace === pod.metadata.namespace &&
  hasLabels(pod, selector.matchLabels) &&
  (selector.matchExpressions ?? []).every(({ key, values }) => values.includes(pod.metadata.labels[key]));

export const healthyUnder = (budget, pods) => pods.filter((pod) => covers(budget, pod) && isHealthy(pod)).length;

/** Whether a pod's spec tolerates a node's taints of those effects, leaving aside the ones that Kubernetes sets. */
export const tolerates = ({ tolerations = [] }, node, effects) =>
  (node.spec.taints ?? [])
    .filter(({ key, effect }) => effects.includes(effect) && !key.startsWith("node.kubernetes.io/"))
    .every((taint) =>
      tolerations.some(
        ({ key = taint.key, effect = taint.effect, operator, value }) =>
          key === taint.key && effect === taint.effect && (operator === "Exists" || value === taint.value),
      ),
    );
