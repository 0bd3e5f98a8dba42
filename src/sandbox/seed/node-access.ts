import type { DesiredNodeGroup } from "../../model/desired.ts";
import { hexId } from "../cloud/ids.ts";
import { addAccessEntry } from "../eks/access-entries.ts";
import { withoutPath } from "../eks/nodes/node-access.ts";
import type { Cluster } from "../eks/records.ts";
import { type Seed, stackName, stackTags } from "./seed.ts";

/** Gives a self-managed group its instance profile, and its role access to the cluster. Returns the profile's ARN. */
export function seedNodeAccess(seed: Seed, cluster: Cluster, group: DesiredNodeGroup, roleArn: string): string {
  const { cloud, region, now } = seed;
  const given = group.iam?.instanceProfileARN;
  const generated = `${stackName(seed, group).slice(0, 90)}-NodeInstanceProfile-${hexId(12, cluster.arn, group.name)}`;
  const arn = given ?? region.iamArn(`instance-profile/${generated}`);
  const name = arn.replace(/^.*\//, "");
  const profile = cloud.instanceProfiles.get(name) ?? {
    arn,
    name,
    role: cloud.roles.get(roleArn),
    tags: given ? {} : stackTags(seed, group),
    createdAt: now,
    visibleAt: now,
    seededIn: region.name,
  };
  cloud.instanceProfiles.set(name, profile);

  const principalArn = profile.role?.arn ?? roleArn;
  const mapped = withoutPath(principalArn);
  // A role that a managed group has is in aws-auth already, and lives on that.
  if (cluster.authenticationMode === "CONFIG_MAP") cluster.mappingsDue.set(mapped, "add");
  else if (!cluster.mappingsDue.has(mapped) && !cluster.accessEntries.has(principalArn)) {
    const tags = given || group.iam?.instanceRoleARN ? {} : stackTags(seed, group);
    addAccessEntry(cloud, region, cluster, { principalArn, type: "EC2_LINUX", tags });
  }
  return profile.arn;
}
