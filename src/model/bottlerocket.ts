import type { FreeForm } from "./desired.ts";

// Bottlerocket's settings are nested tables. Keys may hold dots, so a path is a list of keys.

export interface Leaf {
  readonly path: string[];
  readonly value: unknown;
}

export const ADMIN_ENABLED = "host-containers.admin.enabled";

/** What EKS or eksctl write from the cluster and from the group's other fields. */
export const GENERATED_SETTINGS: readonly string[] = [
  "cluster-name",
  "api-server",
  "cluster-certificate",
  "cluster-dns-ip",
  "node-labels",
  "node-taints",
].map((key) => `kubernetes.${key}`);

export const isUnder = (path: string, parents: readonly string[]): boolean =>
  parents.some((parent) => path === parent || path.startsWith(`${parent}.`));

export const dotted = (path: readonly string[]): string =>
  path.map((key) => (key.includes(".") ? JSON.stringify(key) : key)).join(".");

export const isTable = (value: unknown): value is FreeForm =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

/** Lists are values, and an empty table holds nothing. */
export const leavesOf = (table: FreeForm, above: readonly string[] = []): Leaf[] =>
  Object.entries(table).flatMap(([key, value]) =>
    isTable(value) ? leavesOf(value, [...above, key]) : [{ path: [...above, key], value }],
  );

/** Without a value it removes the key, and each table that is left empty by that. */
export function withLeaf(table: FreeForm, [key = "", ...rest]: readonly string[], value?: unknown): FreeForm {
  const inner = Object.hasOwn(table, key) ? table[key] : undefined;
  const next = rest.length === 0 ? value : withLeaf(isTable(inner) ? inner : {}, rest, value);
  const gone = next === undefined || (isTable(next) && Object.keys(next).length === 0);
  return Object.fromEntries(Object.entries({ ...table, [key]: next }).filter(([name]) => name !== key || !gone));
}

/** A group's Bottlerocket settings, less those that follow from the cluster. Undefined if that leaves none. */
export function ownSettingsOf(settings: FreeForm = {}): FreeForm | undefined {
  const own = leavesOf(settings).filter(({ path }) => !isUnder(dotted(path), GENERATED_SETTINGS));
  return own.length > 0
    ? own.reduce<FreeForm>((table, { path, value }) => withLeaf(table, path, value), {})
    : undefined;
}
