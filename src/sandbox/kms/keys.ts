import { uuid } from "../cloud/ids.ts";
import type { Region } from "../cloud/region.ts";
import type { Key } from "./records.ts";

const KEY_ARN = /^arn:[\w-]+:kms:([\w-]+):\d{12}:key\/([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|mrk-[\da-f]{32})$/;

export function addKey(region: Region, arn: string, createdAt: Date, kind: Partial<Key> = {}): Key {
  const key: Key = { arn, createdAt, state: "Enabled", spec: "SYMMETRIC_DEFAULT", usage: "ENCRYPT_DECRYPT", ...kind };
  region.keys.set(arn, key);
  return key;
}

/**
 * By a key's id or ARN, or an alias's name or ARN. Nobody can choose the id of a new key, so a change that names a real
 * one could never be rehearsed. A well-formed ARN of this region is therefore taken to be a key that was there already.
 */
export function findKey(region: Region, id: string, now: Date): Key | undefined {
  if (!id.startsWith("arn:")) return region.keys.get(region.arn("kms", id.startsWith("alias/") ? id : `key/${id}`));
  return region.keys.get(id) ?? (KEY_ARN.exec(id)?.[1] === region.name ? addKey(region, id, now) : undefined);
}

/** Makes the key or alias that a seed names exist, and returns the key's ARN. */
export function seedKey(region: Region, arn: string, now: Date): string {
  const key = region.keys.get(arn) ?? addKey(region, arn.replace(/:alias\/.*/, `:key/${uuid(arn)}`), now);
  region.keys.set(arn, key);
  return key.arn;
}
