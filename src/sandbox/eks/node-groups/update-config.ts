import { z } from "zod";
import { resize } from "../../autoscaling/capacity.ts";
import { withoutKeys } from "../../cloud/tags.ts";
import { type Routes, route } from "../../wire/rest-json.ts";
import type { Call } from "../../wire/service.ts";
import { invalidParameter } from "../errors.ts";
import { keepNodesInStep } from "../nodes/registration.ts";
import { clientRequestToken, idempotent, ofNodeGroup } from "../requests.ts";
import { startUpdate } from "../updates.ts";
import { updatableGroup } from "./readiness.ts";
import {
  checkSizes,
  checkTaints,
  isSameTaint,
  labels,
  nodeRepairConfig,
  sizes,
  taints,
  updateConfig,
} from "./settings.ts";

const request = ofNodeGroup.extend({
  scalingConfig: sizes.partial().default({}),
  labels: z
    .strictObject({
      addOrUpdateLabels: labels.default({}),
      removeLabels: z.array(z.string().min(1).max(63)).default([]),
    })
    .prefault({}),
  taints: z.strictObject({ addOrUpdateTaints: taints.default([]), removeTaints: taints.default([]) }).prefault({}),
  updateConfig: updateConfig.optional(),
  nodeRepairConfig: nodeRepairConfig.optional(),
  clientRequestToken,
});

const unlessEmpty = (collection: object): object | undefined =>
  Object.keys(collection).length > 0 ? collection : undefined;

function updateNodeGroupConfig(input: z.output<typeof request>, call: Call): object {
  const { cluster, group } = updatableGroup(input, call);
  const { autoScalingGroup } = group;
  const { scalingConfig, updateConfig, nodeRepairConfig } = input;
  const { addOrUpdateLabels, removeLabels } = input.labels;
  const { addOrUpdateTaints, removeTaints } = input.taints;

  const params = {
    MinSize: scalingConfig.minSize,
    MaxSize: scalingConfig.maxSize,
    DesiredSize: scalingConfig.desiredSize,
    LabelsToAdd: unlessEmpty(addOrUpdateLabels),
    LabelsToRemove: unlessEmpty(removeLabels),
    TaintsToAdd: unlessEmpty(addOrUpdateTaints),
    TaintsToRemove: unlessEmpty(removeTaints),
    MaxUnavailable: updateConfig?.maxUnavailable,
    MaxUnavailablePercentage: updateConfig?.maxUnavailablePercentage,
    UpdateStrategy: updateConfig?.updateStrategy,
    NodeRepairEnabled: nodeRepairConfig?.enabled,
    NodeRepairConfig: nodeRepairConfig,
  };
  if (Object.values(params).every((value) => value === undefined)) {
    throw invalidParameter("The request must specify at least one change to the node group.");
  }
  const contested =
    removeLabels.find((key) => Object.hasOwn(addOrUpdateLabels, key)) ??
    removeTaints.find(({ key }) => addOrUpdateTaints.some((added) => added.key === key))?.key;
  if (contested) throw invalidParameter(`The key ${contested} cannot be both added and removed in one request.`);
  if (unlessEmpty(scalingConfig)) checkSizes({ ...autoScalingGroup.sizes, ...scalingConfig });
  const touched = [...addOrUpdateTaints, ...removeTaints];
  const kept = group.taints.filter((taint) => !touched.some((other) => isSameTaint(taint, other)));
  const newTaints = [...kept, ...addOrUpdateTaints];
  checkTaints(newTaints);

  return startUpdate(call, group, {
    type: "ConfigUpdate",
    params,
    finish(sabotaged, at) {
      if (sabotaged) return { code: "ClusterUnreachable", message: "The cluster's API server could not be reached." };
      group.labels = { ...withoutKeys(group.labels, removeLabels), ...addOrUpdateLabels };
      group.taints = newTaints;
      group.updateConfig = updateConfig ?? group.updateConfig;
      group.nodeRepairConfig = nodeRepairConfig ?? group.nodeRepairConfig;
      // An autoscaler may have moved the desired size outside the new bounds since they were checked.
      const { minSize, maxSize, desiredSize } = { ...autoScalingGroup.sizes, ...scalingConfig };
      const bounded = Math.min(maxSize, Math.max(minSize, desiredSize));
      resize(call.region, autoScalingGroup, { minSize, maxSize, desiredSize: bounded }, at);
      keepNodesInStep(call.cloud, call.region, cluster);
      return undefined;
    },
  });
}

export const nodeGroupConfigRoutes: Routes = {
  UpdateNodegroupConfig: route(
    "POST /clusters/{clusterName}/node-groups/{nodegroupName}/update-config",
    request,
    idempotent(updateNodeGroupConfig),
  ),
};
