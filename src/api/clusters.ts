import { z } from "zod";
import { pagingShape } from "./paging.ts";
import { driftSchema } from "./syncs.ts";
import { tasksetStatus } from "./tasksets.ts";
import { clusterName, clusterReference, identifier, type Reply, texts, time, whereShape } from "./values.ts";

export const health = z.enum(["PASS", "WARN", "FAIL"]);
export const gaps = texts.optional().describe("What could not be read.");

const lagSchema = z.object({ total: z.number(), behind: z.number(), names: texts.optional() });

/** A row of `daytwo status`. */
export const statusSchema = z.object({
  name: z.string(),
  region: z.string(),
  account: z.string(),
  status: z.string(),
  version: z.string(),
  support: z.object({
    tier: z.enum(["standard", "extended", "unsupported", "unknown"]),
    standardUntil: z.string().optional(),
    extendedUntil: z.string().optional(),
    daysRemaining: z.number().optional(),
    extraCostUsdPerHour: z.number().optional(),
  }),
  compute: z.enum(["auto-mode", "managed-nodegroups", "karpenter", "self-managed", "none", "unknown"]),
  nodegroupCount: z.number(),
  staleAmi: lagSchema.extend({ unknown: z.number(), custom: z.number().optional(), oldestDays: z.number().optional() }),
  addonsBehind: lagSchema,
  health: health.optional(),
  healthIssues: texts.optional(),
  labels: z.record(z.string(), z.string()),
  errors: gaps,
});

export const clusterSchema = statusSchema
  .extend({
    arn: z.string(),
    registered: z.boolean(),
    project: z.string().nullable(),
    credentials: z.string().nullable().describe("Null for the server's own identity."),
    statusAt: time.nullable().describe("When AWS was asked. Null until it has been."),
    activeTaskset: z.object({ id: z.string(), status: tasksetStatus }).nullable(),
    drift: driftSchema.nullable().describe("Null unless git sync has found that it no longer is as its file says."),
  })
  .meta({ id: "Cluster" });
export type ClusterReply = Reply<typeof clusterSchema>;

const registrationShape = {
  ...whereShape,
  credentials: identifier.optional().describe("Registered credentials. By default, the server's own identity."),
  project: identifier.optional().describe("For Rafay's routes."),
};
export const registration = z.strictObject({ name: clusterName, ...registrationShape });
export const discovery = z.strictObject(registrationShape);
export const discoveredSchema = z.object({ registered: texts.describe("The ARNs that were not known before.") });

export const clustersQuery = z.strictObject({
  ...pagingShape,
  name: clusterName.optional(),
  ...whereShape,
  project: identifier.optional(),
});
export type ClustersQuery = z.output<typeof clustersQuery>;

export const byCluster = z.object({ cluster: clusterReference });
export const whereQuery = z.strictObject(whereShape);
export const pagedWhereQuery = z.strictObject({ ...whereShape, ...pagingShape });
export const fileQuery = z.strictObject({ ...whereShape, format: z.enum(["eksctl", "rafay"]).default("eksctl") });
export const fileSchema = z.object({ name: z.string(), text: z.string() });

export const addonSchema = z
  .object({ name: z.string(), installed: z.string(), latest: z.string(), behind: z.boolean(), healthIssues: texts })
  .meta({ id: "Addon" });
