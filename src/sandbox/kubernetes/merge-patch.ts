export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A JSON merge patch: maps merge, null removes, and anything else replaces. */
export function merged(base: unknown, patch: unknown): unknown {
  if (Array.isArray(patch)) return patch.map(withoutNulls);
  if (!isMap(patch)) return patch;
  const result = new Map(Object.entries(isMap(base) ? base : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null || value === undefined) result.delete(key);
    else result.set(key, merged(result.get(key), value));
  }
  return Object.fromEntries(result);
}

/** To Kubernetes, a field that is null is one that is left out. */
export const withoutNulls = (value: unknown): unknown => merged(undefined, value);
