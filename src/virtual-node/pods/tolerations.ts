import type { Kube } from "../../kube/client.ts";
import { type Pod, pathOf } from "../pod.ts";

const NODE_TROUBLES = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
/** What admission gives a pod that says nothing. Any other number is the user's choice. */
const DEFAULT_SECONDS = 300;

/**
 * A provider's pods run on while their kubelet is away, but Kubernetes would evict them after five minutes, and
 * the kubelet would come back to delete them. This lifts that limit, and gives the pod as it is afterwards.
 */
export async function outlastKubelet(kube: Kube, pod: Pod): Promise<Pod> {
  const before = pod.spec.tolerations ?? [];
  const tolerations = before.map((each) =>
    NODE_TROUBLES.includes(each.key ?? "") && each.tolerationSeconds === DEFAULT_SECONDS
      ? { ...each, tolerationSeconds: undefined }
      : each,
  );
  if (tolerations.every((each, index) => each === before[index])) return pod;
  const { resourceVersion } = pod.metadata;
  return kube.send("PATCH", pathOf(pod.metadata), { metadata: { resourceVersion }, spec: { tolerations } });
}
