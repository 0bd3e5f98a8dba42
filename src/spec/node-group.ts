import type { DesiredNodeGroup } from "../model/desired.ts";
import { placeOf } from "../model/place.ts";
import { managedShape, selfManagedShape } from "./node-group-schema.ts";
import { type Context, entity, failAt, object, type Reader, refine } from "./yaml/readers.ts";

export const managedNodeGroup: Reader<DesiredNodeGroup> = refine(
  entity(object(managedShape, ["name"])),
  ({ instanceType: written, instanceTypes, ...fields }, context) => {
    const instanceType = written === "mixed" ? undefined : written;
    const listed = instanceTypes?.length ? instanceTypes : undefined;
    if (instanceType && listed && listed.join() !== instanceType) {
      failAt(context, placeOf(fields, "instanceTypes"), "instanceType is given too. Keep only one of them.");
    }
    return checked({ ...fields, kind: "managed", instanceTypes: instanceType ? [instanceType] : listed }, context);
  },
);

export const selfManagedNodeGroup: Reader<DesiredNodeGroup> = refine(
  entity(object(selfManagedShape, ["name"])),
  ({ instanceType, ...fields }, context) => {
    const instanceTypes = instanceType && instanceType !== "mixed" ? [instanceType] : undefined;
    return checked({ ...fields, kind: "self-managed", instanceTypes }, context);
  },
);

function checked(group: DesiredNodeGroup, context: Context): DesiredNodeGroup {
  for (const [field, message] of contradictions(group)) failAt(context, placeOf(group, field), message);
  return group;
}

const EXCLUSIVE = [
  ["updateConfig.maxUnavailablePercentage", "updateConfig.maxUnavailable"],
  ["nodeRepairConfig.maxUnhealthyNodeThresholdPercentage", "nodeRepairConfig.maxUnhealthyNodeThresholdCount"],
  ["nodeRepairConfig.maxParallelNodesRepairedPercentage", "nodeRepairConfig.maxParallelNodesRepairedCount"],
] as const;

function* contradictions(group: DesiredNodeGroup): Generator<[field: string, message: string]> {
  const { minSize = 0, maxSize = Infinity, desiredCapacity, instancesDistribution: mix, source } = group;
  if (minSize > maxSize) yield ["minSize", `${minSize} is more than maxSize, ${maxSize}. Change one of them.`];
  else if (desiredCapacity !== undefined && desiredCapacity > maxSize) {
    yield ["desiredCapacity", `${desiredCapacity} is more than maxSize, ${maxSize}. Change one of them.`];
  } else if (desiredCapacity !== undefined && desiredCapacity < minSize) {
    yield ["desiredCapacity", `${desiredCapacity} is less than minSize, ${minSize}. Change one of them.`];
  }

  for (const [field, other] of EXCLUSIVE) {
    if (source.fields.has(field) && source.fields.has(other)) yield [field, `${other} is given too. Keep only one.`];
  }
  if (group.ami?.startsWith("ami-") && group.releaseVersion) {
    yield ["releaseVersion", "a group with a custom ami has no EKS release. Remove one of them."];
  }
  if (group.bottlerocket?.settings && group.amiFamily && !group.amiFamily.startsWith("Bottlerocket")) {
    const hasSettings = Object.keys(group.bottlerocket.settings).length > 0;
    if (hasSettings) yield ["bottlerocket", `amiFamily is ${group.amiFamily}. Remove this, or use Bottlerocket.`];
  }

  if (!mix?.instanceTypes?.length) return;
  if (group.instanceTypes) yield ["instanceType", 'beside instancesDistribution, remove this or write "mixed".'];
  if (new Set(mix.instanceTypes).size > 20) yield ["instancesDistribution.instanceTypes", "list at most 20 types."];
  if (mix.spotInstancePools && mix.spotAllocationStrategy?.startsWith("capacity-optimized")) {
    yield ["instancesDistribution.spotInstancePools", `${mix.spotAllocationStrategy} has no pools. Remove this.`];
  }
}
