import { z } from "zod";
import type { ClusterIdentity } from "./live.ts";
import { groupDefinitionSchema } from "./node-change.ts";
import type { Workloads } from "./workloads.ts";

const instanceTypeSchema = z.object({
  vcpus: z.number(),
  memoryMiB: z.number(),
  arm: z.boolean(),
  /** As Kubernetes names them, such as `nvidia.com/gpu`. */
  accelerators: z.record(z.string(), z.number()),
  interfaces: z.number(),
  addressesPerInterface: z.number(),
});
export type InstanceType = z.infer<typeof instanceTypeSchema>;

/** What AWS says about a cluster's node groups, and about the room for more nodes. */
export const cloudFactsSchema = z.object({
  groups: z.array(groupDefinitionSchema),
  instanceTypes: z.record(z.string(), instanceTypeSchema),
  subnets: z.record(z.string(), z.object({ zone: z.string(), zoneId: z.string().optional(), free: z.number() })),
});
export type CloudFacts = z.infer<typeof cloudFactsSchema>;

/** Everything that a forecast looks at. */
export interface Snapshot {
  readonly workloads: Workloads;
  /** Both are left out where there is only Kubernetes to go on. */
  readonly cluster?: ClusterIdentity;
  readonly cloud?: CloudFacts;
  /** ISO 8601. */
  readonly takenAt?: string;
}
