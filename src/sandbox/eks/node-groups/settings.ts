import { z } from "zod";
import type { Sizes } from "../../autoscaling/records.ts";
import { invalidParameter, limitExceeded } from "../errors.ts";
import type { Taint } from "../records.ts";

// The settings that can be given at creation and changed in place.

const MAX_NODES = 450;
const MAX_TAINTS = 50;

const NAME = "[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?";
const KUBERNETES_KEY = new RegExp(`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?${NAME}$`);
const KUBERNETES_VALUE = new RegExp(`^(${NAME})?$`);
const RESERVED_LABEL = /(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//;

const key = z.string().max(63).regex(KUBERNETES_KEY, "Must be a valid Kubernetes key");
const value = z.string().max(63).regex(KUBERNETES_VALUE, "Must be a valid Kubernetes value");
const count = z.int().min(1);
const percentage = count.max(100);

const labelKey = key.refine(
  (name) => !RESERVED_LABEL.test(name),
  "Label cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]",
);
export const labels = z.record(labelKey, value.min(1));

export const taints = z.array(
  z.strictObject({ key, value: value.optional(), effect: z.enum(["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"]) }),
);

export const sizes = z.strictObject({ minSize: z.int().min(0), maxSize: count, desiredSize: z.int().min(0) });

export const updateConfig = z
  .strictObject({
    maxUnavailable: count.max(100),
    maxUnavailablePercentage: percentage,
    updateStrategy: z.enum(["DEFAULT", "MINIMAL"]),
  })
  .partial()
  .refine(
    (config) => !(config.maxUnavailable && config.maxUnavailablePercentage),
    "Specify either maxUnavailable or maxUnavailablePercentage, not both",
  )
  .transform((config) => (config.maxUnavailablePercentage ? config : { maxUnavailable: 1, ...config }));

export const nodeRepairConfig = z
  .strictObject({
    enabled: z.boolean(),
    maxUnhealthyNodeThresholdCount: count,
    maxUnhealthyNodeThresholdPercentage: percentage,
    maxParallelNodesRepairedCount: count,
    maxParallelNodesRepairedPercentage: percentage,
    nodeRepairConfigOverrides: z.array(
      z.strictObject({
        nodeMonitoringCondition: z.string(),
        nodeUnhealthyReason: z.string(),
        minRepairWaitTimeMins: count,
        repairAction: z.enum(["Replace", "Reboot", "NoAction"]),
      }),
    ),
  })
  .partial()
  .refine(
    (config) =>
      !(config.maxUnhealthyNodeThresholdCount && config.maxUnhealthyNodeThresholdPercentage) &&
      !(config.maxParallelNodesRepairedCount && config.maxParallelNodesRepairedPercentage),
    "Specify a limit as either a count or a percentage, not both",
  );

export function checkSizes({ minSize, maxSize, desiredSize }: Sizes): void {
  const above = (what: string, limit: string): Error => invalidParameter(`${what} can't be greater than ${limit}`);
  if (minSize > maxSize) throw above(`Minimum capacity ${minSize}`, `maximum capacity ${maxSize}`);
  if (minSize > desiredSize) throw above(`Minimum capacity ${minSize}`, `desired size ${desiredSize}`);
  if (desiredSize > maxSize) throw above(`Desired capacity ${desiredSize}`, `max size ${maxSize}`);
  if (maxSize > MAX_NODES) throw limitExceeded(`A node group can have at most ${MAX_NODES} nodes`);
}

/** As in Kubernetes, one key may be used with several effects. */
export const isSameTaint = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;

export function checkTaints(all: readonly Taint[]): void {
  if (all.length > MAX_TAINTS) throw invalidParameter(`A node group can have at most ${MAX_TAINTS} taints`);
  const repeat = all.find((taint, index) => all.slice(0, index).some((earlier) => isSameTaint(earlier, taint)));
  if (repeat) throw invalidParameter(`Duplicate taint with key ${repeat.key} and effect ${repeat.effect}`);
}
