import type { z } from "zod";
import type { Place, Source } from "../../model/place.ts";
import { lonePlaceholder, slipIn, slipInLine } from "./slips.ts";
import { type Entry, isBlank, type Position, peekText, type Reporter, type Tree } from "./tree.ts";
import { faultOfKey, nearestOf } from "./unknown-keys.ts";

// Small readers that combine into a format's schema. Each reports what is wrong, drops only that, and carries on, so
// that one pass finds every problem.

export interface Context {
  readonly file: string;
  readonly report: Reporter;
  readonly dialect: "eksctl" | "rafay";
  /** The key that holds this value. */
  readonly key: string;
  /** From the root of the document, for people. */
  readonly path: string;
  /** From the nearest entity, for `Source.fields`. */
  readonly field: string;
  /** Where that key is. */
  readonly at: Position;
  readonly fields: Map<string, Place>;
  readonly unmanaged: Place[];
}

export type Reader<T> = (node: Tree, context: Context) => T | undefined;
export type Shape = Readonly<Record<string, Reader<unknown>>>;
export type Fields<S extends Shape> = { readonly [K in keyof S]?: NonNullable<ReturnType<S[K]>> };
export interface Entity {
  readonly source: Source;
  readonly unmanaged: readonly Place[];
}

/** As long as the longest ARN. */
const MAX_VALUE_CHARACTERS = 2048;

export const here = ({ file, at, path }: Context): Place => ({ file, line: at.line, path });
const join = (parent: string, key: string): string => (parent ? `${parent}.${key}` : key);

export function inside(context: Context, key: string, at: Position): Context {
  return { ...context, at, key, path: join(context.path, key.slice(0, 320)), field: join(context.field, key) };
}

export function fail({ report, path }: Context, at: Position, message: string): undefined {
  report.error(at, path ? `${path}: ${message}` : message);
}

export function warn({ report, path }: Context, at: Position, message: string): undefined {
  report.warn(at, path ? `${path}: ${message}` : message);
}

export function wrongKind(node: Tree, context: Context, wanted: string): undefined {
  if (isBlank(node)) return undefined;
  const found = { scalar: "a single value", list: "a list", map: "a map" }[node.kind];
  // Where a list is wanted, a value is more often a forgotten dash than a broken line.
  const hint = wanted === "a list" ? "Start each item with a dash and a space." : "Check the indentation and dashes.";
  const isLine = node.kind === "scalar" && (wanted !== "a list" || node.text.startsWith("-"));
  const slip = node.kind === "scalar" && (lonePlaceholder(node.text) ?? (isLine && slipInLine(node.text)));
  return fail(context, node, `expected ${wanted}, but found ${found}. ${slip || hint}`);
}

/** A single value, from the text that was typed. An empty one counts as left out. */
export function scalar<T>(schema: z.ZodType<T, string>): Reader<T> {
  return (node, context) => {
    if (node.kind !== "scalar" || isBlank(node)) return wrongKind(node, context, "a single value");
    if (node.text.length > MAX_VALUE_CHARACTERS) {
      return fail(context, node, "this passes the limit of 2,048 characters. Check the quotes around it.");
    }
    const slip = slipIn(node.text);
    if (slip) return fail(context, node, slip);
    const { data, error } = schema.safeParse(node.text);
    return error ? fail(context, node, `${JSON.stringify(node.text.slice(0, 80))} ${error.issues[0]?.message}`) : data;
  };
}

export function list<T>(item: Reader<T>): Reader<T[]> {
  return (node, context) => {
    if (node.kind !== "list") return wrongKind(node, context, "a list");
    const items = node.items.flatMap((child, index) => {
      if (isBlank(child)) warn(context, child, "an item is empty, so it is skipped. Fill it in, or remove it.");
      const path = `${context.path}[${peekText(child, "name")?.slice(0, 80) ?? index}]`;
      const value = item(child, { ...context, path, at: child });
      return value === undefined ? [] : [value];
    });
    // An empty list removes things, so a dash with nothing after it must not pass for one.
    return node.items.length > 0 && node.items.every(isBlank) ? undefined : items;
  };
}

/** A map whose keys the user chooses. A key with nothing after it gets `blank`. */
export function map<T>(key: Reader<string>, value: Reader<T>, blank: T): Reader<Record<string, T>> {
  return (node, context) => {
    if (node.kind !== "map") return wrongKind(node, context, "a map of keys to values");
    const entries = node.entries.flatMap((entry): [string, T][] => {
      const name = isBlank(entry.key) ? fail(context, entry.key, "a key is empty. Name it.") : key(entry.key, context);
      if (name === undefined) return [];
      const inner = inside(context, name, entry.key);
      context.fields.set(inner.field, here(inner));
      if (isBlank(entry.value) && !entry.key.quoted && /[:=]/.test(name)) {
        warn(inner, entry.key, "all of this is read as a key with no value. Write key: value, with a space.");
      }
      const read = isBlank(entry.value) ? blank : value(entry.value, inner);
      return read === undefined ? [] : [[name, read]];
    });
    return Object.fromEntries(entries);
  };
}

/** A map with known keys. Without every `required` one, it is dropped. */
export function object<S extends Shape, R extends keyof S & string = never>(
  shape: S,
  required: readonly R[] = [],
): Reader<Fields<S> & Required<Pick<Fields<S>, R>>> {
  const known = new Map(Object.keys(shape).map((key) => [key.toLowerCase(), key]));
  const nearest = nearestOf(Object.keys(shape));
  return (node, context) => {
    if (node.kind !== "map") return wrongKind(node, context, "a map of keys to values");
    const given = new Map<string, Entry>();
    const fields: Record<string, unknown> = {};
    for (const entry of node.entries) {
      const key = Object.hasOwn(shape, entry.key.text) ? entry.key.text : known.get(entry.key.text.toLowerCase());
      if (!key) {
        unknownKey(entry, faultOfKey(entry.key.text, nearest, context.dialect === "rafay"), context);
        continue;
      }
      const inner = inside(context, key, entry.key);
      const twin = given.get(key);
      if (twin) {
        fail(inner, entry.key, `this is also given on line ${twin.key.line}, in other capitals. Keep only one.`);
      }
      if (key !== entry.key.text) {
        const tool = context.dialect === "eksctl" ? "eksctl silently drops" : "Rafay may drop";
        const why = `${tool} such a key, so the cluster may never have had this setting`;
        context.report.warn(entry.key, `${entry.key.text} is read as ${key}. Correct its capitals: ${why}.`);
      }
      given.set(key, entry);
      const value = shape[key]?.(entry.value, inner);
      if (value === undefined) continue;
      fields[key] = value;
      context.fields.set(inner.field, here(inner));
    }
    for (const key of required) {
      const value = given.get(key)?.value;
      if (!value || isBlank(value)) fail(context, context.at, `${key} is missing. Add it.`);
    }
    return required.every((key) => key in fields) ? (fields as Fields<S> & Required<Pick<Fields<S>, R>>) : undefined;
  };
}

function unknownKey({ key }: Entry, fault: string | undefined, context: Context): undefined {
  if (fault) return fail(context, key, fault);
  const inner = inside(context, key.text, key);
  context.report.warn(key, `${inner.path} is not a key that daytwo knows, so it is left alone. Check its spelling.`);
  context.unmanaged.push(here(inner));
  return undefined;
}

/** A node group or add-on, which remembers where it and its fields are written. */
export function entity<T extends object>(reader: Reader<T>): Reader<T & Entity> {
  return (node, context) => {
    const own: Context = { ...context, field: "", fields: new Map(), unmanaged: [] };
    const value = reader(node, own);
    return value && { ...value, source: { place: here(context), fields: own.fields }, unmanaged: own.unmanaged };
  };
}

/** Goes on from what a reader found, to check it as a whole or to turn it into the model. */
export function refine<T, U>(reader: Reader<T>, next: (value: T, context: Context) => U | undefined): Reader<U> {
  return (node, context) => {
    const value = reader(node, context);
    return value === undefined ? undefined : next(value, context);
  };
}

/** Reports a problem with a field that has been read already. */
export function failAt({ report }: Context, { line, path }: Place, message: string): undefined {
  report.error({ line, column: 1 }, `${path}: ${message}`);
}
