import { versionOf } from "../../catalog/kubernetes-versions.ts";
import { type Routes, route } from "../../wire/rest-json.ts";
import type { Cluster, NodeGroup, NodeImage } from "../records.ts";
import { clusterNamed, nodeGroupNamed, ofCluster, ofNodeGroup, pageOf, paging } from "../requests.ts";

export const releaseOf = ({ ami, template }: NodeImage): string | undefined => ami?.release ?? template?.data.ImageId;

export function describeNodeGroup(cluster: Cluster, group: NodeGroup): object {
  const { image, autoScalingGroup, status, surge } = group;
  const { minSize, maxSize, desiredSize } = autoScalingGroup.sizes;
  const shortage = status === "ACTIVE" && surge === 0 ? autoScalingGroup.launchFailure : undefined;
  const issues = shortage ? [...group.issues, shortage] : group.issues;
  return {
    nodegroupName: group.name,
    nodegroupArn: group.arn,
    clusterName: cluster.name,
    status: status === "ACTIVE" && issues.length > 0 ? "DEGRADED" : status,
    createdAt: group.createdAt,
    modifiedAt: group.modifiedAt,
    version: versionOf(image.minor),
    releaseVersion: releaseOf(image),
    amiType: image.ami?.type ?? "CUSTOM",
    launchTemplate: image.template && {
      id: image.template.template.id,
      name: image.template.template.name,
      version: String(image.template.number),
    },
    capacityType: group.capacityType,
    instanceTypes: group.instanceTypes,
    diskSize: group.diskSize,
    remoteAccess: group.remoteAccess,
    nodeRole: group.nodeRole,
    scalingConfig: { minSize, maxSize: maxSize - surge, desiredSize: Math.max(minSize, desiredSize - surge) },
    subnets: autoScalingGroup.subnets.map(({ id }) => id),
    labels: group.labels,
    taints: group.taints.length > 0 ? group.taints : undefined,
    updateConfig: group.updateConfig,
    nodeRepairConfig: group.nodeRepairConfig,
    resources: status === "CREATING" ? undefined : { autoScalingGroups: [{ name: autoScalingGroup.name }] },
    health: { issues },
    tags: group.tags,
  };
}

export const nodeGroupReadRoutes: Routes = {
  ListNodegroups: route("GET /clusters/{clusterName}/node-groups", ofCluster.extend(paging), (input, call) => {
    const names = [...clusterNamed(call, input.clusterName).nodeGroups.keys()];
    const [nodegroups, nextToken] = call.page(names.sort(), pageOf(input));
    return { nodegroups, nextToken };
  }),

  DescribeNodegroup: route("GET /clusters/{clusterName}/node-groups/{nodegroupName}", ofNodeGroup, (input, call) => {
    const cluster = clusterNamed(call, input.clusterName);
    return { nodegroup: describeNodeGroup(cluster, nodeGroupNamed(cluster, input.nodegroupName)) };
  }),
};
