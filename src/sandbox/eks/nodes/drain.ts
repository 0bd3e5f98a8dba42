import { controllerOf, isMirror, podPath } from "../../kubernetes/objects.ts";
import type { Pod } from "../../kubernetes/schemas.ts";
import { list, pause, unlessGone, type Work } from "../../kubernetes/work.ts";

interface Terms {
  readonly patienceMs: number;
  readonly force: boolean;
  now(): number;
}

/** Every ten seconds, if patience lasts EKS's 15 minutes. */
const ATTEMPTS = 90;

function* podsToMove(nodes: readonly string[]): Work<Pod[]> {
  const pods: Pod[] = [];
  for (const name of nodes) pods.push(...(yield* list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`)));
  return pods.filter((pod) => controllerOf(pod)?.kind !== "DaemonSet" && !isMirror(pod));
}

/** Empties cordoned nodes through the Eviction API. Returns the names of those that it could not empty. */
export function* drain(nodes: readonly string[], { patienceMs, force, now }: Terms): Work<string[]> {
  const deadline = now() + patienceMs;
  for (let pods = yield* podsToMove(nodes); pods.length > 0; pods = yield* podsToMove(nodes)) {
    for (const pod of pods.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      const { name, namespace, uid } = pod.metadata;
      const body = {
        apiVersion: "policy/v1",
        kind: "Eviction",
        metadata: { name, namespace },
        deleteOptions: { preconditions: { uid } },
      };
      // Whatever the answer, the next look at the node tells what is left.
      yield { method: "POST", path: `${podPath(pod)}/eviction`, body };
    }
    const left = yield* podsToMove(nodes);
    if (left.length === 0) break;
    if (now() < deadline) yield* pause(Math.min(Math.ceil(patienceMs / ATTEMPTS), deadline - now()));
    else if (!force) return nodes.filter((name) => left.some(({ spec }) => spec.nodeName === name));
    else {
      for (const pod of left) yield* unlessGone({ method: "DELETE", path: podPath(pod) });
      break;
    }
  }
  return [];
}
