import { type Routes, route } from "../../wire/rest-json.ts";
import type { Call } from "../../wire/service.ts";
import { inUse } from "../errors.ts";
import { dismissManagedRole } from "../nodes/node-access.ts";
import { keepNodesInStep } from "../nodes/registration.ts";
import type { Cluster, NodeGroup } from "../records.ts";
import { clusterNamed, nodeGroupNamed, ofNodeGroup } from "../requests.ts";
import { requireIdleCluster, runningUpdate } from "../updates.ts";
import { describeNodeGroup } from "./describe.ts";

/**
 * Starts to delete a group, or throws EKS's refusal. After the update time it is gone with its nodes, whatever runs on
 * them, or else `DELETE_FAILED`. A deletion that is under way is left to go on.
 */
export function startNodeGroupDeletion(call: Call, cluster: Cluster, group: NodeGroup): void {
  const { cloud, region, now } = call;
  if (group.status === "DELETING") return;
  requireIdleCluster(cluster);
  if (group.status === "CREATING" || runningUpdate(group)) {
    throw inUse(`Nodegroup ${group.name} cannot be deleted while it is being created or updated`);
  }
  group.status = "DELETING";
  group.modifiedAt = now;
  cloud.begin("DeleteNodegroup", (sabotaged, at) => {
    const { name, template } = group.autoScalingGroup;
    if (sabotaged) {
      const message = "The node group's security group has a dependent object.";
      group.status = "DELETE_FAILED";
      group.issues = [{ code: "Ec2SecurityGroupDeletionFailure", message }];
      group.modifiedAt = at;
      return;
    }
    cluster.nodeGroups.delete(group.name);
    cluster.deletedGroups.push(group.name);
    dismissManagedRole(cluster, group.nodeRole);
    region.autoScalingGroups.delete(name);
    region.launchTemplates.delete(template.template.id);
    keepNodesInStep(cloud, region, cluster);
  });
}

export const nodeGroupDeletionRoutes: Routes = {
  DeleteNodegroup: route("DELETE /clusters/{clusterName}/node-groups/{nodegroupName}", ofNodeGroup, (input, call) => {
    const cluster = clusterNamed(call, input.clusterName);
    const group = nodeGroupNamed(cluster, input.nodegroupName);
    startNodeGroupDeletion(call, cluster, group);
    return { nodegroup: describeNodeGroup(cluster, group) };
  }),
};
