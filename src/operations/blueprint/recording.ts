import { DescribeClusterCommand, TagResourceCommand, UntagResourceCommand } from "@aws-sdk/client-eks";
import { DIGEST_TAG, isBlueprintTag, TAKING_OVER, UNFINISHED } from "../../model/blueprint/record.ts";
import type { TextMap } from "../../model/desired.ts";
import type { Reach } from "../framework/task.ts";

export async function recordUnfinished({ aws, cluster }: Reach, takeOver: boolean): Promise<void> {
  const tags = { [DIGEST_TAG]: takeOver ? TAKING_OVER : UNFINISHED };
  await aws.eks.send(new TagResourceCommand({ resourceArn: cluster.arn, tags }));
}

/** The record changes in one call, which blanks the tags that a second then removes. */
export async function record({ aws, cluster: { name, arn: resourceArn } }: Reach, wanted: TextMap): Promise<void> {
  const { tags = {} } = (await aws.eks.send(new DescribeClusterCommand({ name }))).cluster ?? {};
  const tagKeys = Object.keys(tags).filter((key) => isBlueprintTag(key) && !(key in wanted));
  const blanks = Object.fromEntries(tagKeys.map((key) => [key, ""]));
  await aws.eks.send(new TagResourceCommand({ resourceArn, tags: { ...blanks, ...wanted } }));
  if (tagKeys.length > 0) await aws.eks.send(new UntagResourceCommand({ resourceArn, tagKeys }));
}
