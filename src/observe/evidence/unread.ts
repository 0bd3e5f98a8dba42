import type { Unread } from "../../model/evidence.ts";
import { ServiceError } from "../../model/trouble.ts";

/** For a check that a plan can do without, as long as it says so. */
export async function orUnread<T>(reading: Promise<T>): Promise<T | Unread> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof ServiceError) return { unread: error.message };
    throw error;
  }
}

/** A map from each of some names to what is read for it. */
export async function readEach<T>(
  names: Iterable<string>,
  read: (name: string) => Promise<T>,
): Promise<Map<string, T>> {
  return new Map(await Promise.all([...new Set(names)].map(async (name) => [name, await read(name)] as const)));
}
