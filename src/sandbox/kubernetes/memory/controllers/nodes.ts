import { isFinished } from "../../objects.ts";
import { nextStatus } from "../../steering.ts";
import { tolerates } from "../selectors.ts";
import type { Store } from "../store.ts";

const CORDON = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" } as const;

export function taintCordonedNodes(store: Store): void {
  for (const node of store.all("Node")) {
    const { unschedulable = false, taints = [] } = node.spec;
    const others = taints.filter(({ key }) => key !== CORDON.key);
    if (unschedulable === others.length < taints.length) continue;
    const next = unschedulable ? [...others, CORDON] : others;
    store.put({ ...node, spec: { ...node.spec, taints: next.length > 0 ? next : undefined } });
  }
}

/** Each bound pod starts, or is thrown off by a NoExecute taint. A toleration with a time limit runs out at once. */
export function runPods(store: Store): void {
  for (const pod of store.all("Pod")) {
    const node = store.get("Node", undefined, pod.spec.nodeName ?? "");
    if (!node || isFinished(pod)) continue;
    const lasting = pod.spec.tolerations?.filter(({ tolerationSeconds }) => tolerationSeconds === undefined);
    const status = nextStatus(pod, store.now());
    if (node.spec.taints?.some((taint) => taint.effect === "NoExecute" && !tolerates(lasting, taint))) {
      store.remove(pod);
    } else if (status) store.put({ ...pod, status });
  }
}
