import type { V1Node } from "@kubernetes/client-node";
import pLimit from "p-limit";
import type { Kube } from "./client.ts";
import { nameOf } from "./cordon.ts";
import { hasToLeave, podNameOf, podsOn } from "./eviction.ts";

const CALLS_AT_ONCE = 8;

/** The pods that would lose their node if these went, as `NAMESPACE/NAME`. */
export async function occupantsOf(kube: Kube, nodes: readonly V1Node[]): Promise<string[]> {
  const pods = await pLimit(CALLS_AT_ONCE).map(nodes, (node) => podsOn(kube, nameOf(node)));
  return pods.flat().filter(hasToLeave).map(podNameOf).sort();
}
