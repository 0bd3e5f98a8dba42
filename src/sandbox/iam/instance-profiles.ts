import { z } from "zod";
import type { Cloud } from "../cloud/cloud.ts";
import { hexId } from "../cloud/ids.ts";
import { tagList, tagMap } from "../cloud/tags.ts";
import type { TemplateData } from "../ec2/template-data.ts";
import { AwsError } from "../wire/aws-error.ts";
import { members } from "../wire/form.ts";
import { type Handlers, handler } from "../wire/service.ts";
import type { InstanceProfile } from "./records.ts";
import { describeRole, entityName, iamPath, noSuchEntity, pagedByRole, profilesOf, roleNamed, tag } from "./roles.ts";

const ofProfile = z.strictObject({ InstanceProfileName: entityName.max(128) });
const ofBoth = ofProfile.extend({ RoleName: entityName.max(64) });

/** The one that a launch template names, by name or by ARN. */
export function profileIn(
  { instanceProfiles }: { readonly instanceProfiles: ReadonlyMap<string, InstanceProfile> },
  { IamInstanceProfile }: TemplateData,
): InstanceProfile | undefined {
  const { Name, Arn } = IamInstanceProfile ?? {};
  const profile = instanceProfiles.get(Name ?? Arn?.split("/").at(-1) ?? "");
  return Arn && profile?.arn !== Arn ? undefined : profile;
}

function profileNamed(cloud: Cloud, name: string): InstanceProfile {
  const profile = cloud.instanceProfiles.get(name);
  if (!profile) throw noSuchEntity(`Instance Profile ${name} cannot be found.`);
  return profile;
}

const describeProfile = ({ arn, name, role, createdAt }: InstanceProfile): object => ({
  Arn: arn,
  Path: arn.replace(/^[^/]*|[^/]*$/g, ""),
  InstanceProfileName: name,
  InstanceProfileId: `AIPA${hexId(17, arn).toUpperCase()}`,
  CreateDate: createdAt,
  Roles: role ? [describeRole(role)] : [],
});

/** A list leaves the tags out. */
const withTags = (profile: InstanceProfile): object => ({
  InstanceProfile: { ...describeProfile(profile), Tags: tagList(profile.tags) },
});

export const instanceProfileHandlers: Handlers = {
  GetInstanceProfile: handler(ofProfile, (input, { cloud }) =>
    withTags(profileNamed(cloud, input.InstanceProfileName)),
  ),

  CreateInstanceProfile: handler(
    ofProfile.extend({ Path: iamPath, Tags: members(tag).default([]) }),
    ({ InstanceProfileName: name, Path, Tags }, { cloud, region, now }) => {
      if (cloud.instanceProfiles.has(name)) {
        throw new AwsError(409, "EntityAlreadyExists", `Instance Profile ${name} already exists.`);
      }
      const arn = region.iamArn(`instance-profile${Path}${name}`);
      const profile = {
        arn,
        name,
        tags: tagMap(Tags),
        createdAt: now,
        visibleAt: new Date(now.getTime() + cloud.lagMs),
      };
      cloud.instanceProfiles.set(name, profile);
      return withTags(profile);
    },
  ),

  AddRoleToInstanceProfile: handler(ofBoth, ({ InstanceProfileName, RoleName }, { cloud }) => {
    const [profile, role] = [profileNamed(cloud, InstanceProfileName), roleNamed(cloud, RoleName)];
    if (profile.role) {
      throw new AwsError(409, "LimitExceeded", "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1");
    }
    profile.role = role;
    return {};
  }),

  RemoveRoleFromInstanceProfile: handler(ofBoth, ({ InstanceProfileName, RoleName }, { cloud }) => {
    const profile = profileNamed(cloud, InstanceProfileName);
    if (profile.role !== roleNamed(cloud, RoleName)) {
      throw noSuchEntity(`The role ${RoleName} cannot be found in the instance profile ${profile.name}.`);
    }
    profile.role = undefined;
    return {};
  }),

  // As in AWS, it goes even if instances run with it.
  DeleteInstanceProfile: handler(ofProfile, ({ InstanceProfileName: name }, { cloud }) => {
    if (profileNamed(cloud, name).role) {
      throw new AwsError(409, "DeleteConflict", "Cannot delete entity, must remove roles from instance profile first.");
    }
    cloud.instanceProfiles.delete(name);
    return {};
  }),

  ListInstanceProfilesForRole: handler(pagedByRole, ({ RoleName, Marker: token, MaxItems: size }, { cloud, page }) => {
    const [profiles, Marker] = page(profilesOf(cloud, roleNamed(cloud, RoleName)), { token, size });
    return { InstanceProfiles: profiles.map(describeProfile), IsTruncated: Marker !== undefined, Marker };
  }),
};
