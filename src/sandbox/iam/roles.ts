import { z } from "zod";
import type { Cloud } from "../cloud/cloud.ts";
import { hexId } from "../cloud/ids.ts";
import { hasRepeatedKey, MAX_TAGS, TAG_CHARACTERS, tagKey, tagList, tagMap, tagValue } from "../cloud/tags.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formInteger, members } from "../wire/form.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { checkPolicy, policyName } from "./policies.ts";
import type { InstanceProfile, Role } from "./records.ts";

const MAX_ATTACHED_POLICIES = 10;
const MAX_INLINE_POLICY_CHARACTERS = 10_240;

export const entityName = z.string().regex(/^[\w+=,.@-]+$/);
export const iamPath = z
  .string()
  .regex(/^\/([!-~]+\/)?$/)
  .default("/");
const ofRole = z.strictObject({ RoleName: entityName.max(64) });
const ofPolicy = ofRole.extend({ PolicyName: entityName.max(128) });
export const pagedByRole = ofRole.extend({
  Marker: z.string().optional(),
  MaxItems: formInteger(1, 1000).default(100),
});
export const tag = z.strictObject({ Key: tagKey.regex(TAG_CHARACTERS), Value: tagValue.regex(TAG_CHARACTERS) });

export const noSuchEntity = (message: string): AwsError => new AwsError(404, "NoSuchEntity", message);
const noSuchPolicy = (name: string): AwsError => noSuchEntity(`The role policy with name ${name} cannot be found.`);
const limitExceeded = (message: string): AwsError => new AwsError(409, "LimitExceeded", message);

export const findRole = (cloud: Cloud, name: string): Role | undefined =>
  [...cloud.roles.values()].find((role) => role.name.toLowerCase() === name.toLowerCase());

export function roleNamed(cloud: Cloud, name: string): Role {
  const role = findRole(cloud, name);
  if (!role) throw noSuchEntity(`The role with name ${name} cannot be found.`);
  return role;
}

/** The instance profiles that hold a role. EKS has one for each managed group. */
export function profilesOf(cloud: Cloud, role: Role): InstanceProfile[] {
  const ofEks = cloud.clusters().flatMap(({ region, cluster }) =>
    [...cluster.nodeGroups.values()]
      .filter(({ nodeRole }) => nodeRole.endsWith(`/${role.name}`))
      .map(({ arn, createdAt }) => {
        const name = `eks-${arn.split("/").at(-1)}`;
        return {
          arn: region.iamArn(`instance-profile/${name}`),
          name,
          role,
          tags: {},
          createdAt,
          visibleAt: createdAt,
        };
      }),
  );
  return [...ofEks, ...[...cloud.instanceProfiles.values()].filter((profile) => profile.role === role)];
}

export function describeRole(role: Role): object {
  return {
    Path: role.path,
    RoleName: role.name,
    RoleId: `AROA${hexId(17, role.arn).toUpperCase()}`,
    Arn: role.arn,
    CreateDate: role.createdAt,
    AssumeRolePolicyDocument: encodeURIComponent(role.trustPolicy),
    Description: role.description,
    MaxSessionDuration: role.maxSessionDuration ?? 3600,
    PermissionsBoundary: role.permissionsBoundary && {
      PermissionsBoundaryType: "Policy",
      PermissionsBoundaryArn: role.permissionsBoundary,
    },
    Tags: tagList(role.tags),
  };
}

function withTags(present: Role["tags"], added: z.infer<typeof tag>[]): Role["tags"] {
  if (hasRepeatedKey(added)) throw new AwsError(400, "InvalidInput", "Duplicate tag keys found.");
  const tags = { ...present, ...tagMap(added) };
  if (Object.keys(tags).length > MAX_TAGS) throw limitExceeded(`A role can have at most ${MAX_TAGS} tags.`);
  return tags;
}

export const roleHandlers: Handlers = {
  GetRole: handler(ofRole, ({ RoleName }, { cloud }) => ({ Role: describeRole(roleNamed(cloud, RoleName)) })),

  CreateRole: handler(
    ofRole.extend({
      AssumeRolePolicyDocument: z.string(),
      Path: iamPath,
      Description: z.string().max(1000).optional(),
      MaxSessionDuration: formInteger(3600, 43_200).optional(),
      PermissionsBoundary: z.string().min(20).optional(),
      Tags: members(tag).default([]),
    }),
    (input, { cloud, region, now }) => {
      const { RoleName: name, Path: path, Tags } = input;
      checkPolicy(input.AssumeRolePolicyDocument, "trust");
      const tags = withTags({}, Tags);
      if (findRole(cloud, name)) {
        throw new AwsError(409, "EntityAlreadyExists", `Role with name ${name} already exists.`);
      }
      const role: Role = {
        arn: region.iamArn(`role${path}${name}`),
        name,
        path,
        description: input.Description,
        maxSessionDuration: input.MaxSessionDuration,
        permissionsBoundary: input.PermissionsBoundary,
        trustPolicy: input.AssumeRolePolicyDocument,
        attachedPolicies: new Set(),
        inlinePolicies: new Map(),
        tags,
        createdAt: now,
        visibleAt: new Date(now.getTime() + cloud.lagMs),
      };
      cloud.roles.set(role.arn, role);
      return { Role: describeRole(role) };
    },
  ),

  TagRole: handler(ofRole.extend({ Tags: members(tag) }), ({ RoleName, Tags }, { cloud }) => {
    const { tags } = roleNamed(cloud, RoleName);
    Object.assign(tags, withTags(tags, Tags));
    return {};
  }),

  AttachRolePolicy: handler(ofRole.extend({ PolicyArn: z.string() }), ({ RoleName, PolicyArn }, { cloud, region }) => {
    const { attachedPolicies } = roleNamed(cloud, RoleName);
    if (!new RegExp(`^arn:${region.partition}:iam::(aws|\\d+):policy/.+`).test(PolicyArn)) {
      throw new AwsError(400, "InvalidInput", `ARN ${PolicyArn} is not valid.`);
    }
    if (!attachedPolicies.has(PolicyArn) && attachedPolicies.size >= MAX_ATTACHED_POLICIES) {
      throw limitExceeded(`Cannot exceed quota for PoliciesPerRole: ${MAX_ATTACHED_POLICIES}`);
    }
    attachedPolicies.add(PolicyArn);
    return {};
  }),

  ListAttachedRolePolicies: handler(pagedByRole, ({ RoleName, Marker: token, MaxItems: size }, { cloud, page }) => {
    const [arns, Marker] = page([...roleNamed(cloud, RoleName).attachedPolicies], { token, size });
    const AttachedPolicies = arns.map((PolicyArn) => ({ PolicyName: policyName(PolicyArn), PolicyArn }));
    return { AttachedPolicies, IsTruncated: Marker !== undefined, Marker };
  }),

  PutRolePolicy: handler(ofPolicy.extend({ PolicyDocument: z.string() }), (input, { cloud }) => {
    const { name, inlinePolicies } = roleNamed(cloud, input.RoleName);
    checkPolicy(input.PolicyDocument, "permissions");
    const together = [...new Map(inlinePolicies).set(input.PolicyName, input.PolicyDocument).values()].join("");
    if (together.replace(/\s/g, "").length > MAX_INLINE_POLICY_CHARACTERS) {
      throw limitExceeded(`Maximum policy size of ${MAX_INLINE_POLICY_CHARACTERS} bytes exceeded for role ${name}`);
    }
    inlinePolicies.set(input.PolicyName, input.PolicyDocument);
    return {};
  }),

  GetRolePolicy: handler(ofPolicy, ({ RoleName, PolicyName }, { cloud }) => {
    const document = roleNamed(cloud, RoleName).inlinePolicies.get(PolicyName);
    if (document === undefined) throw noSuchPolicy(PolicyName);
    return { RoleName, PolicyName, PolicyDocument: encodeURIComponent(document) };
  }),

  DetachRolePolicy: handler(ofRole.extend({ PolicyArn: z.string() }), ({ RoleName, PolicyArn }, { cloud }) => {
    if (!roleNamed(cloud, RoleName).attachedPolicies.delete(PolicyArn)) {
      throw noSuchEntity(`Policy ${PolicyArn} was not found.`);
    }
    return {};
  }),

  DeleteRolePolicy: handler(ofPolicy, ({ RoleName, PolicyName }, { cloud }) => {
    if (!roleNamed(cloud, RoleName).inlinePolicies.delete(PolicyName)) throw noSuchPolicy(PolicyName);
    return {};
  }),

  DeleteRole: handler(ofRole, ({ RoleName }, { cloud }) => {
    const role = roleNamed(cloud, RoleName);
    const conflict = (must: string): AwsError =>
      new AwsError(409, "DeleteConflict", `Cannot delete entity, must ${must} first.`);
    if (profilesOf(cloud, role).length > 0) throw conflict("remove roles from instance profile");
    if (role.attachedPolicies.size > 0) throw conflict("detach all policies");
    if (role.inlinePolicies.size > 0) throw conflict("delete policies");
    cloud.roles.delete(role.arn);
    return {};
  }),

  ListRolePolicies: handler(pagedByRole, ({ RoleName, Marker: token, MaxItems: size }, { cloud, page }) => {
    const [PolicyNames, Marker] = page([...roleNamed(cloud, RoleName).inlinePolicies.keys()], { token, size });
    return { PolicyNames, IsTruncated: Marker !== undefined, Marker };
  }),
};
