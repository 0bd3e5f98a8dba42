import { createHash } from "node:crypto";

const byKey = (_key: string, value: unknown): unknown =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** JSON in which the order of keys, and keys without a value, make no difference. */
export const canonical = (value: unknown): string => JSON.stringify(value ?? null, byKey);

export const digest = (value: unknown): string => createHash("sha256").update(canonical(value)).digest("hex");
