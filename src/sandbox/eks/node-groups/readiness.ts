import type { Call } from "../../wire/service.ts";
import { inUse } from "../errors.ts";
import type { Cluster, NodeGroup } from "../records.ts";
import { clusterNamed, nodeGroupNamed } from "../requests.ts";
import { requireIdleCluster, runningUpdate } from "../updates.ts";

/** The node group that a request names, provided that EKS would let it be updated now. */
export function updatableGroup(
  input: { readonly clusterName: string; readonly nodegroupName: string },
  call: Call,
): { cluster: Cluster; group: NodeGroup } {
  const cluster = clusterNamed(call, input.clusterName);
  const group = nodeGroupNamed(cluster, input.nodegroupName);
  requireIdleCluster(cluster);
  if (group.status !== "ACTIVE" || runningUpdate(group)) {
    throw inUse("Nodegroup cannot be updated as it is currently not in Active State");
  }
  return { cluster, group };
}
