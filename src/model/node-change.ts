import { z } from "zod";
import { TAINT_EFFECTS } from "./desired.ts";
import type { LiveNodeGroup } from "./live.ts";
import { hasAutoscalerTag } from "./ownership.ts";
import { isSameSlot } from "./selectors.ts";

export const textMapSchema = z.record(z.string(), z.string());
export const taintSchema = z.object({ key: z.string(), value: z.string(), effect: z.enum(TAINT_EFFECTS) });
export const updateConfigSchema = z.object({
  maxUnavailable: z.number().optional(),
  maxUnavailablePercentage: z.number().optional(),
});

/** What a node group's new nodes are made from. */
export const groupDefinitionSchema = z.object({
  name: z.string(),
  managed: z.boolean(),
  instanceTypes: z.array(z.string()),
  spot: z.boolean(),
  windows: z.boolean(),
  subnets: z.array(z.string()),
  /** With those that its user data gives the kubelet. */
  labels: textMapSchema,
  taints: z.array(taintSchema),
  /** Whether its user data may set labels or taints that could not be read. Its present nodes then speak for it. */
  opaque: z.boolean(),
  /** Left out unless its user data sets it. */
  maxPods: z.number().optional(),
  size: z.number(),
  maxSize: z.number(),
  /** Whether it has the tag by which Cluster Autoscaler finds it. */
  discoverable: z.boolean(),
  updateStrategy: z.enum(["DEFAULT", "MINIMAL"]),
  updateConfig: updateConfigSchema,
  /** Its running instances. */
  instanceIds: z.array(z.string()),
});
export type GroupDefinition = z.infer<typeof groupDefinitionSchema>;

export function definitionOf(group: LiveNodeGroup): GroupDefinition {
  const { name, kubelet } = group;
  const common = {
    name,
    instanceTypes: [...group.instanceTypes],
    subnets: [...group.subnets],
    opaque: kubelet.opaque,
    maxPods: kubelet.maxPods,
    size: group.desiredCapacity,
    maxSize: group.maxSize,
    instanceIds: group.instances.map(({ id }) => id),
  };
  if (group.kind === "self-managed") {
    return {
      ...common,
      managed: false,
      spot: group.instancesDistribution?.onDemandPercentageAboveBaseCapacity === 0,
      windows: group.amiFamily?.startsWith("Windows") ?? false,
      labels: kubelet.labels,
      taints: [...kubelet.taints],
      discoverable: hasAutoscalerTag(group),
      updateStrategy: "DEFAULT",
      updateConfig: {},
    };
  }
  const onlyInUserData = kubelet.taints.filter((taint) => !group.taints.some((other) => isSameSlot(taint, other)));
  return {
    ...common,
    managed: true,
    spot: group.spot,
    windows: group.amiType.startsWith("WINDOWS"),
    labels: { ...kubelet.labels, ...group.labels },
    taints: [...group.taints, ...onlyInUserData],
    // EKS tags the Auto Scaling group of every managed group.
    discoverable: true,
    updateStrategy: group.updateStrategy,
    updateConfig: group.updateConfig,
  };
}

/** What a replacement does to pods that use their node's role. */
const nodeRoleFateSchema = z.enum(["kept", "cut-off", "another"]);
export type NodeRoleFate = z.infer<typeof nodeRoleFateSchema>;

const onGroup = z.object({
  group: z.string(),
  /** The groups that other steps may be disturbing at the same time. */
  alongside: z.array(z.string()).optional(),
  /** Whether a pod that its budget does not let go is deleted. */
  force: z.boolean().optional(),
  /** Whether the nodes that take over have other security groups. */
  regroups: z.boolean().optional(),
});

/** What a step does to nodes. It is stored with the step, so that the forecast can be taken again. */
export const nodeChangeSchema = z.discriminatedUnion("kind", [
  onGroup.extend({ kind: z.literal("create"), definition: groupDefinitionSchema }),
  /** `keep` are instances that a scale-down had rather not give up. */
  onGroup.extend({ kind: z.literal("scale"), desired: z.number(), keep: z.array(z.string()).optional() }),
  onGroup.extend({
    kind: z.literal("roll"),
    /** Whether EKS has begun it. `keep` are then its new instances. */
    underWay: z.boolean().optional(),
    /** For self-managed groups: what the new nodes are, and the roll's `Extent`. */
    definition: groupDefinitionSchema.optional(),
    keep: z.array(z.string()).optional(),
    spare: z.array(z.string()).optional(),
    replaces: z.number().optional(),
  }),
  onGroup.extend({ kind: z.literal("delete"), nodeRole: nodeRoleFateSchema.optional() }),
  /** By way of a bridge group. Without a definition, the new group is like the old. */
  onGroup.extend({ kind: z.literal("replace"), definition: groupDefinitionSchema.optional() }),
  onGroup.extend({
    kind: z.literal("configure"),
    setLabels: textMapSchema,
    removeLabels: z.array(z.string()),
    addTaints: z.array(taintSchema),
    removeTaints: z.array(taintSchema),
    updateConfig: updateConfigSchema.optional(),
  }),
  /** It touches no node, but needs addresses. */
  z.object({ kind: z.literal("upgrade-control-plane") }),
]);
export type NodeChange = z.infer<typeof nodeChangeSchema>;

/** How many nodes a roll drains at once. */
export function maxUnavailableOf(config: GroupDefinition["updateConfig"], size: number): number {
  const { maxUnavailable = 1, maxUnavailablePercentage: percentage } = config;
  return percentage === undefined ? maxUnavailable : Math.min(100, Math.max(1, Math.ceil((size * percentage) / 100)));
}

/** The most nodes that EKS adds for a roll with the default strategy. */
export const surgeOf = (zones: number, maxUnavailable: number): number => Math.max(2 * zones, maxUnavailable);
