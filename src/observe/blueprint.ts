import type { Kube } from "../kube/client.ts";
import { helmVersion } from "../kube/helm/version.ts";
import { readInventory } from "../kube/inventory.ts";
import { type Course, reachesKubernetes } from "../model/blueprint/course.ts";
import { isRelease, type SyncFacts } from "../model/blueprint/inventory.ts";
import { DaytwoError } from "../model/errors.ts";
import type { Node } from "../model/workloads.ts";
import { workloadsOf } from "./workloads/collector.ts";

async function observeNodes(kube: Kube): Promise<readonly Node[]> {
  const nodes = await kube.list<object>("/api/v1/nodes");
  return workloadsOf(nodes.map((node) => ({ ...node, apiVersion: "v1", kind: "Node" }))).nodes;
}

/** Nothing, unless the blueprint has to be synced. */
export async function observeSync(kube: Kube, course: Course): Promise<SyncFacts | undefined> {
  if (!reachesKubernetes(course)) return undefined;
  try {
    const [inventory, nodes] = await Promise.all([readInventory(kube), observeNodes(kube)]);
    const hasCharts = course.definition?.addons.some(({ chart }) => chart) || inventory.items.some(isRelease);
    return { inventory, nodes, helm: hasCharts ? await helmVersion() : undefined };
  } catch (error) {
    if (!(error instanceof DaytwoError)) throw error;
    return { unread: error.message };
  }
}
