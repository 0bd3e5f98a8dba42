import type { AutoScalingGroup } from "../../autoscaling/records.ts";
import type { Region } from "../../cloud/region.ts";
import type { Instance } from "../../ec2/records.ts";
import type { Cluster, NodeGroup } from "../records.ts";
import type { Membership } from "./node-object.ts";

const EFFECTS = { NO_SCHEDULE: "NoSchedule", PREFER_NO_SCHEDULE: "PreferNoSchedule", NO_EXECUTE: "NoExecute" } as const;

function ofManaged(group: NodeGroup, { launchedFrom }: Instance): Membership {
  const { minor, ami, template } = group.imageHistory.get(launchedFrom) ?? group.image;
  return {
    labels: {
      ...group.labels,
      "eks.amazonaws.com/nodegroup": group.name,
      "eks.amazonaws.com/nodegroup-image": launchedFrom.data.ImageId ?? "",
      "eks.amazonaws.com/capacityType": group.capacityType,
      ...(template && {
        "eks.amazonaws.com/sourceLaunchTemplateId": template.template.id,
        "eks.amazonaws.com/sourceLaunchTemplateVersion": String(template.number),
      }),
    },
    taints: group.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECTS[effect] })),
    minor,
    capsPods: ami !== undefined,
    diskGiB: group.diskSize,
  };
}

function ofSelfManaged(kubelet: NonNullable<AutoScalingGroup["kubelet"]>, { id, spot }: Instance): Membership {
  const own = { [`${kubelet.toolDomain}/instance-id`]: id, "node-lifecycle": spot ? "spot" : "on-demand" };
  return { ...kubelet, labels: { ...kubelet.labels, ...own }, capsPods: false };
}

/** Every instance that should be a Node of the cluster. Those of a group that failed to start never joined. */
export function membersOf(region: Region, cluster: Cluster): [Instance, Membership][] {
  const managed = [...cluster.nodeGroups.values()]
    .filter(({ joined }) => joined)
    .flatMap((group) =>
      group.autoScalingGroup.instances.map((instance): [Instance, Membership] => [
        instance,
        ofManaged(group, instance),
      ]),
    );
  const selfManaged = [...region.autoScalingGroups.values()].flatMap(({ kubelet, instances }) =>
    kubelet?.cluster === cluster.name
      ? instances.map((instance): [Instance, Membership] => [instance, ofSelfManaged(kubelet, instance)])
      : [],
  );
  return [...managed, ...selfManaged];
}
