import { z } from "zod";
import { canonical } from "../digest.ts";

const tolerationSchema = z.object({
  key: z.string().optional(),
  operator: z.enum(["Equal", "Exists"]),
  value: z.string().optional(),
  effect: z.string().optional(),
  tolerationSeconds: z.number().optional(),
});
export type PlacedToleration = z.infer<typeof tolerationSchema>;

/** Where a blueprint's workloads run: Rafay's `systemComponentsPlacement`. */
export const placementSchema = z.object({
  nodeSelector: z.record(z.string(), z.string()),
  tolerations: z.array(tolerationSchema),
  daemonSetOverride: z.object({ nodeSelectionEnabled: z.boolean(), tolerations: z.array(tolerationSchema) }),
});
export type Placement = z.infer<typeof placementSchema>;

/** What a sync is known to do to the objects that are there, each named as `Deployment shop/web`. */
export const workloadChangeSchema = z.object({
  removed: z.array(z.string()),
  placed: z.array(z.string()),
  from: placementSchema,
  to: placementSchema,
});
export type WorkloadChange = z.infer<typeof workloadChangeSchema>;

export const ANYWHERE: Placement = {
  nodeSelector: {},
  tolerations: [],
  daemonSetOverride: { nodeSelectionEnabled: false, tolerations: [] },
};

export const isSamePlacement = (a: Placement, b: Placement): boolean => canonical(a) === canonical(b);

export function showToleration({
  key = "*",
  operator,
  value = "",
  effect,
  tolerationSeconds,
}: PlacedToleration): string {
  const limit = tolerationSeconds === undefined ? "" : ` for ${tolerationSeconds}s`;
  return `${key}${operator === "Equal" ? `=${value}` : ""}${effect ? `:${effect}` : ""}${limit}`;
}
