import { z } from "zod";
import { byCluster, gaps, health, pagedWhereQuery, whereQuery } from "./clusters.ts";
import { drainShape } from "./plans.ts";
import { dryRun } from "./tasksets.ts";
import { accept, flag, label, texts, time } from "./values.ts";

const factsShape = {
  name: z.string(),
  kind: z.enum(["managed", "self-managed"]),
  status: z.string(),
  instanceType: z.string(),
  instanceTypes: texts,
  version: z.string().optional(),
  releaseVersion: z.string().optional(),
  readyNodes: z.number().describe("0 unless readyKnown."),
  readyKnown: z.boolean(),
  currentAmi: z.string(),
  amis: z.record(z.string(), z.number()),
  amiStatus: z.enum(["Latest", "Outdated", "Updating", "Custom", "Unknown"]),
  amiReason: z.string().optional(),
};

export const nodeGroupSchema = z.object({ ...factsShape, desiredSize: z.number() }).meta({ id: "NodeGroup" });

const instanceSchema = z.object({
  instanceId: z.string(),
  instanceType: z.string(),
  launchTime: z.string(),
  lifecycle: z.string(),
  state: z.string(),
  availabilityZone: z.string(),
  ami: z.string(),
});

const budgetSchema = z.object({
  namespace: z.string(),
  name: z.string(),
  disruptionsAllowed: z.number(),
  currentHealthy: z.number(),
  desiredHealthy: z.number(),
  expectedPods: z.number(),
  atRisk: z.boolean(),
  podsInGroup: z.number().optional(),
});

export const nodeGroupDetailsSchema = z
  .object({
    ...factsShape,
    amiType: z.string(),
    capacityType: z.string(),
    latestAmi: z.string(),
    scaling: z.object({
      desiredSize: z.number(),
      minSize: z.number(),
      maxSize: z.number(),
      autoScaling: z.boolean(),
      autoScalingKnown: z.boolean(),
      autoScalingReason: z.string(),
    }),
    health,
    healthIssues: texts,
    instances: z.array(instanceSchema).nullable(),
    workloads: z.object({
      known: z.boolean(),
      totalPods: z.number(),
      criticalPods: z.number(),
      podDisruption: z.string(),
      budgets: z.array(budgetSchema),
    }),
    errors: gaps,
  })
  .meta({ id: "NodeGroupDetails" });

export const memberSchema = z
  .object({
    instanceId: z.string(),
    zone: z.string(),
    launchedAt: time.nullable().describe("Null while EC2 does not show the instance."),
    name: z.string().nullable().describe("Null unless it has joined the cluster."),
    state: z.enum(["joining", "ready", "not-ready", "cordoned", "unknown"]),
    held: z
      .array(z.object({ pod: z.string(), budget: z.string() }))
      .describe("If it is cordoned: its pods whose budgets allow no eviction just now."),
  })
  .meta({ id: "Node" });

export const byNodeGroup = byCluster.extend({ name: label });
export const nodeGroupsQuery = pagedWhereQuery.extend({ checkReadiness: flag });
export const nodeGroupQuery = whereQuery.extend({ showInstances: flag, showWorkloads: flag });

const size = z.int().min(0).max(5000).optional();

export const scaleRequest = z
  .strictObject({
    desired: size,
    min: size,
    max: size,
    healthCheck: z.boolean().optional().describe("Refuse to shrink a group that is not healthy."),
    ...drainShape,
    accept,
    dryRun,
  })
  .refine(({ desired, min, max }) => (desired ?? min ?? max) !== undefined, "Give desired, min or max");

export const upgradeRequest = z.strictObject({
  version: z
    .string()
    .regex(/^(1\.\d+|cluster)$/, "Give a minor, such as 1.34, or cluster")
    .optional(),
  release: label.optional().describe("By default, the newest."),
  ami: z
    .string()
    .regex(/^ami-[0-9a-f]+$/, "Give an image's id")
    .optional(),
  skipHealthCheck: z.boolean().optional(),
  requireHealthy: z.boolean().optional(),
  ...drainShape,
  accept,
  dryRun,
});
