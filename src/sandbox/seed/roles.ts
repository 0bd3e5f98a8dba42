import type { DesiredNodeGroup } from "../../model/desired.ts";
import { hexId } from "../cloud/ids.ts";
import type { Role } from "../iam/records.ts";
import { listed, type Seed, stackName, stackTags } from "./seed.ts";

const WORKER_POLICIES = [
  "AmazonEKSWorkerNodePolicy",
  "AmazonEKS_CNI_Policy",
  "AmazonEC2ContainerRegistryPullOnly",
  "AmazonSSMManagedInstanceCore",
];

/** What `withAddonPolicies` attaches. */
const MANAGED_ADDON_POLICIES: Readonly<Record<string, string>> = {
  imageBuilder: "AmazonEC2ContainerRegistryPowerUser",
  cloudWatch: "CloudWatchAgentServerPolicy",
  ebs: "service-role/AmazonEBSCSIDriverPolicy",
};

/** What it writes inline. The real policies list their actions one by one. */
const INLINE_ADDON_POLICIES: Readonly<Record<string, readonly [name: string, action: string]>> = {
  autoScaler: ["PolicyAutoScaling", "autoscaling:*"],
  externalDNS: ["PolicyExternalDNSChangeSet", "route53:*"],
  certManager: ["PolicyCertManagerChangeSet", "route53:*"],
  appMesh: ["PolicyAppMesh", "appmesh:*"],
  appMeshPreview: ["PolicyAppMeshPreview", "appmesh-preview:*"],
  fsx: ["PolicyFSX", "fsx:*"],
  efs: ["PolicyEFS", "elasticfilesystem:*"],
  albIngress: ["PolicyAWSLoadBalancerController", "elasticloadbalancing:*"],
  awsLoadBalancerController: ["PolicyAWSLoadBalancerController", "elasticloadbalancing:*"],
  xRay: ["PolicyXRay", "xray:*"],
};

const allow = (statement: object): string =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", ...statement }] });

const awsPolicy = ({ region }: Seed, name: string): string => `arn:${region.partition}:iam::aws:policy/${name}`;

/** CloudFormation cuts the stack's name short to fit IAM's 64 characters, and adds a suffix. */
function generatedArn({ region }: Seed, stack: string, logicalId: string): string {
  const suffix = `-${logicalId}-${hexId(12, region.name, stack).toUpperCase()}`;
  return region.iamArn(`role/${stack.slice(0, 64 - suffix.length)}${suffix}`);
}

/** Makes the role unless it exists, and returns its ARN. */
export function seedRole(
  { cloud, region, now }: Seed,
  arn: string,
  trust: object,
  details: Partial<Role> = {},
): string {
  const [, path = "/", name = arn] = /:role(\/(?:.*\/)?)([^/]+)$/.exec(arn) ?? [];
  const bare: Role = {
    arn,
    name,
    path,
    trustPolicy: allow(trust),
    attachedPolicies: new Set(),
    inlinePolicies: new Map(),
    tags: {},
    createdAt: now,
    visibleAt: now,
    seededIn: region.name,
  };
  if (!cloud.roles.has(arn)) cloud.roles.set(arn, { ...bare, ...details });
  return arn;
}

const trustOf = (Service: string): object => ({ Principal: { Service }, Action: "sts:AssumeRole" });

export function seedClusterRole(seed: Seed): string {
  return seedRole(seed, generatedArn(seed, stackName(seed), "ServiceRole"), trustOf("eks.amazonaws.com"), {
    attachedPolicies: new Set([awsPolicy(seed, "AmazonEKSClusterPolicy")]),
    tags: stackTags(seed),
  });
}

export function seedServiceAccountRole(seed: Seed, arn: string, providerArn: string): string {
  return seedRole(seed, arn, { Principal: { Federated: providerArn }, Action: "sts:AssumeRoleWithWebIdentity" });
}

export function seedNodeRole(seed: Seed, group: DesiredNodeGroup): string {
  const { iam = {} } = group;
  const trust = trustOf(`ec2.${seed.region.domain}`);
  const workerPolicies = WORKER_POLICIES.map((name) => awsPolicy(seed, name));
  const given = iam.instanceRoleARN ?? iam.instanceProfileARN?.replace(":instance-profile/", ":role/");
  if (given) return seedRole(seed, given, trust, { attachedPolicies: new Set(workerPolicies) });

  const attachedPolicies = new Set(listed(iam.attachPolicyARNs) ?? workerPolicies);
  const inlinePolicies = new Map<string, string>();
  if (iam.attachPolicy) inlinePolicies.set("Policy1", JSON.stringify(iam.attachPolicy));
  for (const [addon, wanted] of Object.entries(iam.withAddonPolicies ?? {})) {
    const managed = MANAGED_ADDON_POLICIES[addon];
    const inline = INLINE_ADDON_POLICIES[addon];
    if (wanted && managed) attachedPolicies.add(awsPolicy(seed, managed));
    if (wanted && inline) inlinePolicies.set(inline[0], allow({ Action: inline[1], Resource: "*" }));
  }
  const arn = iam.instanceRoleName
    ? seed.region.iamArn(`role/${iam.instanceRoleName}`)
    : generatedArn(seed, stackName(seed, group), "NodeInstanceRole");
  return seedRole(seed, arn, trust, {
    attachedPolicies,
    inlinePolicies,
    permissionsBoundary: iam.instanceRolePermissionsBoundary,
    tags: stackTags(seed, group),
  });
}
