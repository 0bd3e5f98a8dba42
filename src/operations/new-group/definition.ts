import { AMITypes, RepairAction } from "@aws-sdk/client-eks";
import { z } from "zod";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { CUSTOM_AMI } from "../../model/images.ts";
import type { Size } from "../../model/live.ts";
import { taintSchema, textMapSchema, updateConfigSchema } from "../../model/node-change.ts";
import { MADE_BY_DAYTWO } from "../../model/ownership.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { showTaint } from "../../model/selectors.ts";
import { unlessEmpty } from "../framework/map-difference.ts";
import { type Outcome, refuse, type Situation, step } from "../framework/operation.ts";
import { labelRefusals, tagRefusals, taintRefusals } from "../group-rules.ts";
import { imageOfNew } from "./image.ts";
import { templateOfNew, templateSchema } from "./launch-template.ts";
import { subnetsOfNew } from "./placement.ts";
import { roleOfNew, roleSchema } from "./role.ts";

const repairSchema = z.object({
  enabled: z.boolean().optional(),
  maxUnhealthyNodeThresholdCount: z.number().optional(),
  maxUnhealthyNodeThresholdPercentage: z.number().optional(),
  maxParallelNodesRepairedCount: z.number().optional(),
  maxParallelNodesRepairedPercentage: z.number().optional(),
  nodeRepairConfigOverrides: z
    .array(
      z.object({
        nodeMonitoringCondition: z.string(),
        nodeUnhealthyReason: z.string(),
        minRepairWaitTimeMins: z.number(),
        repairAction: z.enum(RepairAction),
      }),
    )
    .optional(),
});

/** But for the role, the template and the taints, this is EKS's own request. */
export const definitionSchema = z.object({
  role: roleSchema,
  template: templateSchema,
  taints: z.array(taintSchema),
  subnets: z.array(z.string()),
  scalingConfig: z.object({ minSize: z.number(), maxSize: z.number(), desiredSize: z.number() }),
  capacityType: z.enum(["ON_DEMAND", "SPOT"]),
  instanceTypes: z.array(z.string()).optional(),
  amiType: z.enum(AMITypes).optional(),
  version: z.string().optional(),
  releaseVersion: z.string().optional(),
  labels: textMapSchema.optional(),
  tags: textMapSchema,
  updateConfig: updateConfigSchema.optional(),
  nodeRepairConfig: repairSchema.optional(),
});
export type Definition = z.infer<typeof definitionSchema>;

/** eksctl's defaults. */
function sizeOfNew({ desiredCapacity, minSize, maxSize }: DesiredNodeGroup): Size {
  const min = minSize ?? desiredCapacity ?? Math.min(2, maxSize ?? 2);
  const desired = desiredCapacity ?? min;
  return { minSize: min, desiredCapacity: desired, maxSize: maxSize ?? Math.max(desired, 1) };
}

/** The step that creates a group. Each of its fields is honoured, or refused by name. */
export function* defineGroup(group: DesiredNodeGroup, situation: Situation): Generator<Outcome<Definition>> {
  const { desired, catalog } = situation;
  const { name, labels = {}, taints = [] } = group;
  const at = (field: string, message: string): Outcome => refuse(placeOf(group, field), message);
  const ownTags = { ...desired.tags, ...group.tags };
  const tags = { ...ownTags, ...MADE_BY_DAYTWO };
  const size = sizeOfNew(group);
  const repair = repairSchema.optional().safeParse(group.nodeRepairConfig);

  for (const place of group.unmanaged) {
    yield refuse(place, "daytwo cannot honour this for a new group. Remove it, or create the group with eksctl.");
  }
  if (!/^[\w-]{1,63}$/.test(name)) {
    yield at("name", "EKS takes at most 63 letters, digits, hyphens and underscores. Rename it.");
  }
  if (size.maxSize < 1) yield at("maxSize", "EKS needs a maxSize of at least 1. Raise it.");
  if (!repair.success) {
    const actions = Object.values(RepairAction).join(", ");
    yield at(
      "nodeRepairConfig.nodeRepairConfigOverrides",
      `EKS needs all four fields of each, with an action of ${actions}. Correct it.`,
    );
  }
  yield* labelRefusals(group, labels);
  yield* taintRefusals(group, taints);
  yield* tagRefusals(group, ownTags, Object.keys(tags));
  const subnets = yield* subnetsOfNew(group, situation);
  const role = yield* roleOfNew(group, situation);
  const image = yield* imageOfNew(group, situation);
  const template = image && (yield* templateOfNew(group, image.amiType, ownTags, situation));
  if (!image || !template) return;

  const stock = image.amiType !== CUSTOM_AMI;
  const zones = [...new Set(subnets.map(({ zone }) => zone))].sort().join(", ");
  const added = (field: string, to: string | undefined): Change[] => (to ? [{ field, to }] : []);
  yield step({
    target: name,
    changes: [
      {
        field: "nodes",
        to: `${size.desiredCapacity} × ${image.instanceTypes.join(" or ")}${group.spot ? ", spot" : ""}`,
      },
      { field: "size", to: `${size.minSize} to ${size.maxSize}` },
      { field: "version", to: image.stage },
      { field: "image", to: stock ? `${image.amiType} ${image.release}` : "the launch template's" },
      {
        field: "subnets",
        to: `${subnets.length} ${subnets.some((subnet) => subnet.public) ? "public" : "private"}, in ${zones}`,
      },
      { field: "role", to: "arn" in role ? role.arn : `${role.name} (new)` },
      ...added(
        "policies",
        "arn" in role
          ? undefined
          : [...role.policyArns.map((arn) => arn.split("/").at(-1)), ...Object.keys(role.inlinePolicies)].join(", "),
      ),
      { field: "launchTemplate", to: "id" in template ? `${template.id}, version ${template.version}` : "(new)" },
      ...added("securityGroups", group.securityGroups?.attachIDs?.join(", ")),
      ...Object.entries(labels).map(([key, to]) => ({ field: `labels.${key}`, to })),
      ...taints.map((taint) => ({ field: "taints", to: showTaint(taint) })),
      ...Object.entries(ownTags).map(([key, to]) => ({ field: `tags.${key}`, to })),
    ],
    input: definitionSchema.parse({
      role,
      template,
      taints,
      subnets: subnets.map(({ id }) => id).sort(),
      scalingConfig: { minSize: size.minSize, maxSize: size.maxSize, desiredSize: size.desiredCapacity },
      capacityType: group.spot ? "SPOT" : "ON_DEMAND",
      instanceTypes: catalog.templates.get(name)?.instanceType ? undefined : image.instanceTypes,
      ...(stock && { amiType: image.amiType, version: image.stage, releaseVersion: image.release }),
      labels: unlessEmpty(labels),
      tags,
      updateConfig: unlessEmpty(group.updateConfig ?? {}),
      nodeRepairConfig: unlessEmpty(repair.data ?? {}),
    }),
    nodes: {
      kind: "create",
      group: name,
      definition: {
        name,
        managed: true,
        instanceTypes: [...image.instanceTypes],
        spot: !!group.spot,
        windows: false,
        subnets: subnets.map(({ id }) => id),
        labels,
        taints: [...taints],
        opaque: "id" in template,
        maxPods: group.maxPodsPerNode,
        size: size.desiredCapacity,
        maxSize: size.maxSize,
        discoverable: true,
        updateStrategy: "DEFAULT",
        updateConfig: group.updateConfig ?? {},
        instanceIds: [],
      },
    },
    stage: image.stage,
    provides: "capacity",
    awaits: ["network"],
    sensitive: "data" in template && template.data.UserData !== undefined,
  });
}
