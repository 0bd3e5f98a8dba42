import { z } from "zod";
import type { Remark } from "../place.ts";

// A blueprint with the contents of every file that it names. Its add-ons are Rafay's, and have nothing to do with EKS's.

export const manifestSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({
    name: z.string(),
    namespace: z.string().nullish(),
    annotations: z.record(z.string(), z.string().nullable()).nullish(),
  }),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** Files are in base64. */
const chartSource = z.union([
  z.object({ archive: z.string() }),
  z.object({ files: z.array(z.object({ path: z.string(), data: z.string() })) }),
  z.object({ repository: z.string(), name: z.string(), version: z.string() }),
]);

const chartSchema = z.object({
  source: chartSource,
  /** The text of each values file. A later one wins. */
  values: z.array(z.string()),
  noHooks: z.boolean().optional(),
  skipCRDs: z.boolean().optional(),
  reuseValues: z.boolean().optional(),
  disableOpenAPIValidation: z.boolean().optional(),
  maxHistory: z.number().optional(),
});
export type Chart = z.infer<typeof chartSchema>;

/** It has either a chart or manifests. */
export const bundledAddonSchema = z.object({
  name: z.string(),
  version: z.string(),
  namespace: z.string(),
  /** How long it may go without getting nearer to health. */
  timeoutMs: z.number(),
  /** Whether it overrides what another tool has installed under the same names. */
  force: z.boolean(),
  manifests: z.array(manifestSchema),
  chart: chartSchema.optional(),
});
export type BundledAddon = z.infer<typeof bundledAddonSchema>;

export interface Blueprint {
  readonly name: string;
  readonly version: string;
  /** With those of its bases. Each comes after those that it depends on. */
  readonly addons: readonly BundledAddon[];
  /** Why daytwo cannot install it, though Rafay could. */
  readonly obstacles: readonly Remark[];
}

/** Rafay's own software, which only its controller can install. */
export const isBuiltIn = (name: string): boolean => /^(minimal|default(-(aks|gke|openshift|upstream))?)$/.test(name);

/** Versions are free text. Their numbers compare as numbers, so v10 is newer than v9. */
export function newestOf<T extends { readonly version: string }>(definitions: readonly T[]): T | undefined {
  return definitions.toSorted((a, b) => a.version.localeCompare(b.version, "en", { numeric: true })).at(-1);
}
