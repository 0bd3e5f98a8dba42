import { RepairAction } from "@aws-sdk/client-eks";
import { z } from "zod";
import type { DesiredNodeGroup, NodeRepairConfig } from "../model/desired.ts";
import { placeOf } from "../model/place.ts";
import type { Change } from "../model/plan.ts";
import { type Outcome, refuse, type Situation } from "./framework/operation.ts";

const AGENT = "eks-node-monitoring-agent";

/** What EKS takes. */
export const repairSchema = z.object({
  enabled: z.boolean().optional(),
  maxUnhealthyNodeThresholdCount: z.number().optional(),
  maxUnhealthyNodeThresholdPercentage: z.number().optional(),
  maxParallelNodesRepairedCount: z.number().optional(),
  maxParallelNodesRepairedPercentage: z.number().optional(),
  nodeRepairConfigOverrides: z
    .array(
      z.object({
        nodeMonitoringCondition: z.string().min(1),
        nodeUnhealthyReason: z.string().min(1),
        minRepairWaitTimeMins: z.number().min(1),
        repairAction: z.enum(RepairAction),
      }),
    )
    .optional(),
});
export type Repair = z.infer<typeof repairSchema>;

/** The file's `nodeRepairConfig`. Undefined if it has none, or after a refusal. */
export function* repairOf(group: DesiredNodeGroup): Generator<Outcome, Repair | undefined> {
  const { success, data } = repairSchema.optional().safeParse(group.nodeRepairConfig);
  if (success) return data;
  yield refuse(
    placeOf(group, "nodeRepairConfig.nodeRepairConfigOverrides"),
    `EKS needs all four fields of each, with a wait of at least 1 and an action of ${Object.values(RepairAction).join(", ")}. Correct it.`,
  );
  return undefined;
}

/**
 * The whole block, with what the file leaves out as it is. AWS does not say whether an update merges or replaces it, and
 * this means the same either way. A count takes the place of its percentage, and the other way round.
 */
export function repairAfter(wanted: NodeRepairConfig, present: NodeRepairConfig = {}): Repair {
  const limitOf = (field: string): string => field.replace(/(Count|Percentage)$/, "");
  const given = Object.entries(wanted).filter(([, value]) => value !== undefined);
  const kept = Object.entries(present).filter(([field]) => !given.some(([other]) => limitOf(other) === limitOf(field)));
  return { enabled: false, ...Object.fromEntries([...kept, ...given]) };
}

export function repairChanges(wanted: NodeRepairConfig, present: NodeRepairConfig = {}): Change[] {
  const shown = ({
    nodeRepairConfigOverrides = [],
    enabled = false,
    ...limits
  }: NodeRepairConfig): Map<string, string | undefined> =>
    new Map([
      ...Object.entries({ enabled, ...limits }).map(([field, value]) => [field, value?.toString()] as const),
      ...nodeRepairConfigOverrides.map(
        (each) =>
          [
            `overrides.${each.nodeMonitoringCondition}/${each.nodeUnhealthyReason}`,
            `${each.repairAction} after ${each.minRepairWaitTimeMins} min`,
          ] as const,
      ),
    ]);
  const [before, after] = [shown(present), shown(repairAfter(wanted, present))];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((field) => ({ field: `nodeRepairConfig.${field}`, from: before.get(field), to: after.get(field) }))
    .filter(({ from, to }) => from !== to);
}

export function repairNotes(
  { enabled, nodeRepairConfigOverrides }: NodeRepairConfig,
  { desired, live }: Situation,
): string[] {
  if (!enabled || [...desired.addons, ...live.addons].some(({ name }) => name === AGENT)) return [];
  const effect = nodeRepairConfigOverrides?.length
    ? "the overrides never apply"
    : "only nodes that stop being Ready are repaired";
  return [`The cluster lacks the add-on ${AGENT}. Unless that agent is installed another way, ${effect}.`];
}
