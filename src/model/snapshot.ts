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

/** How the VPC CNI takes addresses. What is left out has the CNI's default. */
const cniSchema = z.object({
  /** Whether EKS manages it as an add-on. Only then are its settings known. */
  isAddon: z.boolean(),
  prefixes: z.boolean(),
  /** Whether pods get their addresses from other subnets than their nodes'. */
  customNetworking: z.boolean(),
  warmInterfaces: z.number().optional(),
  warmPrefixes: z.number().optional(),
  warmAddresses: z.number().optional(),
  minimumAddresses: z.number().optional(),
});

/** What AWS says about a cluster's node groups, and about the room for more nodes. */
export const cloudFactsSchema = z.object({
  groups: z.array(groupDefinitionSchema),
  instanceTypes: z.record(z.string(), instanceTypeSchema),
  /** Every subnet of the VPC. `forPods` marks one that the VPC CNI may use for the pods of nodes in another. */
  subnets: z.record(
    z.string(),
    z.object({ zone: z.string(), zoneId: z.string().optional(), free: z.number(), forPods: z.boolean().optional() }),
  ),
  controlPlaneSubnets: z.array(z.string()),
  ipv6: z.boolean(),
  cni: cniSchema,
  /** The groups' instances, by id. */
  instances: z.record(z.string(), z.object({ type: z.string().optional(), zone: z.string() })),
  /** The zones that offer each instance type. That says nothing of whether EC2 has one to spare. */
  offerings: z.record(z.string(), z.array(z.string())),
  /** In vCPUs, by quota code. `used` counts the whole region, and is left out if it could not be read. */
  quotas: z.record(z.string(), z.object({ limit: z.number(), used: z.number().optional() })),
  /** `instance-types`, `offerings`, `instances` or a quota's code, each with the reason. */
  unread: z.array(z.object({ what: z.string(), reason: z.string() })),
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
