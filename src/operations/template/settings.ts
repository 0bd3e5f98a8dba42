import { parse, stringify } from "smol-toml";
import { z } from "zod";
import type { FreeForm } from "../../model/desired.ts";

// Bottlerocket's user data is TOML. Keys may hold dots, so a path is a list of keys, which starts below `settings`.

const path = z.array(z.string());

export const settingsEditSchema = z.object({
  set: z.array(z.object({ path, value: z.unknown() })),
  remove: z.array(path),
});
export type SettingsEdit = z.infer<typeof settingsEditSchema>;

const isTable = (value: unknown): value is FreeForm =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

/** Lists are values, and an empty table holds nothing. */
export const leavesOf = (table: FreeForm, above: readonly string[] = []): SettingsEdit["set"] =>
  Object.entries(table).flatMap(([key, value]) =>
    isTable(value) ? leavesOf(value, [...above, key]) : [{ path: [...above, key], value }],
  );

/** Without a value it removes the key, and each table that is left empty by that. */
function withLeaf(table: FreeForm, [key = "", ...rest]: readonly string[], value?: unknown): FreeForm {
  const inner = Object.hasOwn(table, key) ? table[key] : undefined;
  const next = rest.length === 0 ? value : withLeaf(isTable(inner) ? inner : {}, rest, value);
  const gone = next === undefined || (isTable(next) && Object.keys(next).length === 0);
  return Object.fromEntries(Object.entries({ ...table, [key]: next }).filter(([name]) => name !== key || !gone));
}

/** TOML tells 1 from 1.0, so whole numbers are held as big integers. */
function typed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(typed);
  if (isTable(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, typed(item)]));
  return typeof value === "number" && Number.isInteger(value) ? BigInt(value) : value;
}

/** Every other value stays as it is. Comments are lost. */
export function editedToml(text: string, { set, remove }: SettingsEdit): string {
  let document: FreeForm = parse(text, { integersAsBigInt: true });
  for (const path of remove) document = withLeaf(document, ["settings", ...path]);
  for (const { path, value } of set) document = withLeaf(document, ["settings", ...path], typed(value));
  return stringify({ settings: {}, ...document }, { numbersAsFloat: true });
}
