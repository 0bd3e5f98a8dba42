import { z } from "zod";
import type { Region } from "../cloud/region.ts";
import { isReservedTag, MAX_TAGS, tagKey, tagValue, withoutKeys } from "../cloud/tags.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formBoolean, members } from "../wire/form.ts";
import { validationError } from "../wire/query.ts";
import { handler } from "../wire/service.ts";
import type { AutoScalingGroup } from "./records.ts";

export function groupNamed(region: Region, name: string): AutoScalingGroup {
  const group = region.autoScalingGroups.get(name);
  if (!group) throw validationError(`AutoScalingGroup name not found - ${name}`);
  return group;
}

const tag = z.strictObject({
  ResourceId: z.string(),
  ResourceType: z.literal("auto-scaling-group"),
  Key: tagKey,
  Value: tagValue.optional(),
  PropagateAtLaunch: formBoolean.optional(),
});

/** Neither call reaches instances that are running. */
export const taggingActions = {
  CreateOrUpdateTags: handler(
    z.strictObject({ Tags: members(tag.required({ PropagateAtLaunch: true })) }),
    ({ Tags }, { region }) => {
      for (const name of new Set(Tags.map(({ ResourceId }) => ResourceId))) {
        const added = Tags.filter(({ ResourceId }) => ResourceId === name).map(({ Key }) => Key);
        const keys = new Set([...Object.keys(groupNamed(region, name).tags), ...added]);
        if ([...keys].filter((key) => !isReservedTag(key)).length > MAX_TAGS) {
          throw new AwsError(400, "LimitExceeded", `A group can have at most ${MAX_TAGS} tags.`);
        }
      }
      for (const { ResourceId, Key, Value = "", PropagateAtLaunch } of Tags) {
        const group = groupNamed(region, ResourceId);
        const others = group.unpropagated.filter((key) => key !== Key);
        group.tags = { ...group.tags, [Key]: Value };
        group.unpropagated = PropagateAtLaunch ? others : [...others, Key];
      }
      region.clusterIndex.forget();
      return {};
    },
  ),

  DeleteTags: handler(z.strictObject({ Tags: members(tag) }), ({ Tags }, { region }) => {
    for (const { ResourceId, Key } of Tags) {
      const group = groupNamed(region, ResourceId);
      group.tags = withoutKeys(group.tags, [Key]);
    }
    return {};
  }),
};
