import { type AutoScalingGroup, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import type { Nodegroup } from "@aws-sdk/client-eks";
import type { GroupInstance } from "../model/live.ts";
import type { Aws } from "./clients.ts";
import { given } from "./errors.ts";

export function instancesOf(group: AutoScalingGroup | undefined): GroupInstance[] {
  return (group?.Instances ?? []).flatMap(({ InstanceId: id, InstanceType: type, AvailabilityZone: zone, ...rest }) =>
    id && zone && !/^(Terminat|Detach|Warmed)/.test(rest.LifecycleState ?? "") ? [{ id, type, zone }] : [],
  );
}

/** What a managed group's Auto Scaling group says. An autoscaler writes there, and EKS's own figures can lag behind. */
export async function scalingGroupOf(
  { autoscaling }: Aws,
  group: Nodegroup | undefined,
): Promise<{ size: number; minSize: number; instances: GroupInstance[] } | undefined> {
  const AutoScalingGroupNames = group?.resources?.autoScalingGroups?.flatMap(({ name }) => name ?? []) ?? [];
  if (AutoScalingGroupNames.length === 0) return undefined;
  const [found] =
    (await autoscaling.send(new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames }))).AutoScalingGroups ?? [];
  return (
    found && {
      size: given(found.DesiredCapacity, "the group's size"),
      minSize: given(found.MinSize, "the group's minimum"),
      instances: instancesOf(found),
    }
  );
}
