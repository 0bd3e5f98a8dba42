import type { RoleToAssume } from "../../model/sign-in.ts";
import { addAccessEntry } from "../eks/access-entries.ts";
import type { Cluster } from "../eks/records.ts";
import { seedRole } from "./roles.ts";
import type { Seed } from "./seed.ts";

/** Makes the roles that the `Credentials` documents name: the sandbox's user may assume each, and each is an admin. */
export function seedCredentials(seed: Seed, cluster: Cluster): void {
  const { file, region, now } = seed;
  const defined = file.roleDefinitions ?? [];
  const policy = `arn:${region.partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`;
  const make = ({ arn, externalId }: RoleToAssume, AWS: readonly string[]): void => {
    const Condition = externalId && { StringEquals: { "sts:ExternalId": externalId } };
    seedRole(seed, arn, { Principal: { AWS }, Action: "sts:AssumeRole", Condition });
    const { policies } = addAccessEntry(seed.cloud, region, cluster, { principalArn: arn });
    policies.set(policy, { accessScope: { type: "cluster", namespaces: [] }, associatedAt: now });
  };
  for (const role of defined) make(role, [region.callerArn]);
  if (file.crossAccountRoleARN)
    make({ arn: file.crossAccountRoleARN }, [region.callerArn, ...defined.map(({ arn }) => arn)]);
}
