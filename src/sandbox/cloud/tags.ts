import { z } from "zod";
import type { TextMap } from "../../model/desired.ts";

export const MAX_TAGS = 50;

export const isReservedTag = (key: string): boolean => /^aws:/i.test(key);

export const tagKey = z
  .string()
  .min(1)
  .max(128)
  .refine((key) => !isReservedTag(key), "Tag keys starting with 'aws:' are reserved for internal use");
export const tagValue = z.string().max(256);

/** What EKS and IAM allow in a tag. EC2 allows anything. */
export const TAG_CHARACTERS = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

export interface Tag {
  readonly Key: string;
  readonly Value: string;
}

export const tagList = (tags: TextMap): Tag[] => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export const tagMap = (tags: readonly Tag[] = []): TextMap =>
  Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));

export const withoutKeys = (map: TextMap, keys: readonly string[]): TextMap =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

export const hasRepeatedKey = (tags: readonly Tag[]): boolean => Object.keys(tagMap(tags)).length < tags.length;
