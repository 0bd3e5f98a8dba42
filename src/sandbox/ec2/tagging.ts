import { z } from "zod";
import type { TextMap } from "../../model/desired.ts";
import type { Region } from "../cloud/region.ts";
import { isReservedTag, MAX_TAGS, tagKey, tagMap, tagValue } from "../cloud/tags.ts";
import { AwsError } from "../wire/aws-error.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { lookUp } from "./filters.ts";

const ResourceId = z.array(z.string()).min(1).max(1000);

/** One id that matches nothing fails the whole call. */
function resources(region: Region, ids: readonly string[]): { tags: TextMap }[] {
  const instances = new Map(region.instances.map((instance) => [instance.id, instance]));
  return lookUp<{ tags: TextMap }>(
    ids,
    (id) => instances.get(id) ?? region.securityGroups.get(id),
    (id) => {
      if (id.startsWith("sg-")) {
        return new AwsError(400, "InvalidGroup.NotFound", `The security group '${id}' does not exist`);
      }
      return id.startsWith("i-")
        ? new AwsError(400, "InvalidInstanceID.NotFound", `The instance ID '${id}' does not exist`)
        : new AwsError(400, "InvalidID", `The sandbox tags only instances and security groups, not '${id}'`);
    },
  );
}

export const taggingHandlers: Handlers = {
  CreateTags: handler(
    z.strictObject({ ResourceId, Tag: z.array(z.strictObject({ Key: tagKey, Value: tagValue.default("") })).min(1) }),
    (input, { region }) => {
      const tagged = resources(region, input.ResourceId);
      const added = tagMap(input.Tag);
      if (
        tagged.some(
          ({ tags }) => Object.keys({ ...tags, ...added }).filter((key) => !isReservedTag(key)).length > MAX_TAGS,
        )
      ) {
        throw new AwsError(400, "TagLimitExceeded", "The maximum number of Tags for a resource has been reached.");
      }
      for (const resource of tagged) resource.tags = { ...resource.tags, ...added };
      region.clusterIndex.forget();
      return { Return: true };
    },
  ),

  // A tag with a value goes only if it has that value. With no tags named, all of the user's go.
  DeleteTags: handler(
    z.strictObject({
      ResourceId,
      Tag: z.array(z.strictObject({ Key: tagKey, Value: tagValue.optional() })).optional(),
    }),
    (input, { region }) => {
      const goes = ([key, value]: [string, string]): boolean =>
        input.Tag?.some(({ Key, Value = value }) => Key === key && Value === value) ?? !isReservedTag(key);
      for (const resource of resources(region, input.ResourceId)) {
        resource.tags = Object.fromEntries(Object.entries(resource.tags).filter((tag) => !goes(tag)));
      }
      return { Return: true };
    },
  ),
};
