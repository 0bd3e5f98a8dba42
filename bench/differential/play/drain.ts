import { isFinished } from "../../../src/sandbox/kubernetes/objects.ts";
import { randomFrom } from "../random.ts";
import { pathOf } from "./cluster.ts";
import { appOf, isMirror, isOwnedBy, isTerminating } from "./pods.ts";

/** A drain gives up after this many pods have come back. */
const MAX_RETURNS = 6;

export const podsToEvict = (cluster, nodes) =>
  cluster
    .pods()
    .filter((pod) => nodes.includes(pod.spec.nodeName))
    .filter((pod) => !isMirror(pod) && !isOwnedBy("DaemonSet", pod) && !isFinished(pod));

/** Drains the nodes at once, and calls `onEmpty` for each as it empties. Returns whether all did. */
export async function drain({ cluster, settler, witness, order }, nodes, onEmpty = async (_name) => {}) {
  const random = randomFrom(`${order.shuffle}/${nodes}`);
  for (const name of nodes) witness.draining.add(name);
  witness.note(`drain ${nodes.join(", ")}`);
  let left = nodes;
  for (let isQuiet = false; ; ) {
    const empty = left.find((name) => podsToEvict(cluster, [name]).length === 0);
    if (empty) {
      left = left.filter((name) => name !== empty);
      await onEmpty(empty);
      isQuiet = false;
      continue;
    }
    if (left.length === 0) return true;
    if (witness.returns >= MAX_RETURNS) return false;

    const byName = podsToEvict(cluster, left).sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
    const refusals = [];
    for (const pod of order.shuffle ? random.shuffled(byName) : byName) {
      const refusal = await evict(cluster, witness, pod);
      if (refusal) refusals.push({ pod, refusal });
      else if (order.pace === "steady") await settler.settle();
    }
    const isStuck = refusals.length === byName.length;
    if (isStuck && isQuiet) {
      for (const { pod, refusal } of refusals) witness.harm("blocks", appOf(pod), `${pod.metadata.name}: ${refusal}`);
      return false;
    }
    await (isStuck ? settler.quiet() : settler.settle());
    isQuiet = isStuck;
  }
}

/** Returns the reason if the eviction is refused. */
async function evict(cluster, witness, pod) {
  const { name, namespace, uid } = pod.metadata;
  const isGoing = () => !cluster.current("Pod", pod) || isTerminating(cluster.current("Pod", pod));
  if (isGoing()) return undefined;

  const wasEvicted = witness.evicted.has(appOf(pod));
  // The watch may show the replacement before the reply comes.
  witness.evicted.add(appOf(pod));
  const place = witness.log.push(`evict ${name} from ${pod.spec.nodeName}`) - 1;
  const { status, body } = await cluster.send("POST", `${pathOf("Pod", pod.metadata)}/eviction`, {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  });
  if (status < 300 || status === 404) return void (await cluster.until(`${name} to be evicted`, isGoing));

  const reason = body.details?.causes?.[0]?.message ?? body.message;
  if (!wasEvicted) witness.evicted.delete(appOf(pod));
  witness.log[place] += `: refused, ${reason}`;
  witness.strained = true;
  return reason;
}
