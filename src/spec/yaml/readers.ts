import { distance } from "fastest-levenshtein";
import type { z } from "zod";
import type { Place, Source } from "../../model/place.ts";
import { slipIn, slipInLine } from "./slips.ts";
import { type Entry, type Position, peekText, type Reporter, type Tree } from "./tree.ts";

// Small readers that combine into a format's schema. Each reports what is wrong, drops only that, and carries on, so
// that one pass finds every problem.

export interface Context {
  readonly file: string;
  readonly report: Reporter;
  /** Rafay publishes no schema, so there a key that resembles no known one may still be right. */
  readonly schemaIsComplete: boolean;
  /** From the root of the document, for people. */
  readonly path: string;
  /** From the nearest entity, for `Source.fields`. */
  readonly field: string;
  /** Where the key that holds this value is. */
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

export const here = ({ file, at, path }: Context): Place => ({ file, line: at.line, path });
export const isBlank = (node: Tree): boolean => node.kind === "scalar" && node.text === "";
const join = (parent: string, key: string): string => (parent ? `${parent}.${key}` : key);

export function inside(context: Context, key: string, at: Position): Context {
  return { ...context, at, path: join(context.path, key), field: join(context.field, key) };
}

export function fail({ report, path }: Context, at: Position, message: string): undefined {
  report.error(at, path ? `${path}: ${message}` : message);
}

export function wrongKind(node: Tree, context: Context, wanted: string): undefined {
  if (isBlank(node)) return undefined;
  const found = { scalar: "a single value", list: "a list", map: "a map" }[node.kind];
  const slip = node.kind === "scalar" ? (slipIn(node.text) ?? slipInLine(node.text)) : undefined;
  return fail(context, node, `expected ${wanted}, but found ${found}. ${slip ?? "Check the indentation and dashes."}`);
}

/** A single value, from the text that was typed. An empty one counts as left out. */
export function scalar<T>(schema: z.ZodType<T, string>): Reader<T> {
  return (node, context) => {
    if (node.kind !== "scalar" || isBlank(node)) return wrongKind(node, context, "a single value");
    const slip = slipIn(node.text);
    if (slip) return fail(context, node, slip);
    const { data, error } = schema.safeParse(node.text);
    return error ? fail(context, node, `${JSON.stringify(node.text.slice(0, 80))} ${error.issues[0]?.message}`) : data;
  };
}

export function list<T>(item: Reader<T>): Reader<T[]> {
  return (node, context) => {
    if (node.kind !== "list") return wrongKind(node, context, "a list");
    return node.items.flatMap((child, index) => {
      const path = `${context.path}[${peekText(child, "name")?.slice(0, 80) ?? index}]`;
      const value = item(child, { ...context, path, at: child });
      return value === undefined ? [] : [value];
    });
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
  return (node, context) => {
    if (node.kind !== "map") return wrongKind(node, context, "a map of keys to values");
    const given = new Map<string, Entry>();
    const fields: Record<string, unknown> = {};
    for (const entry of node.entries) {
      const key = known.get(entry.key.text.toLowerCase());
      if (!key) {
        unknownKey(entry, [...known.values()], context);
        continue;
      }
      const inner = inside(context, key, entry.key);
      const twin = given.get(key);
      if (twin)
        fail(inner, entry.key, `this is also given on line ${twin.key.line}, in other capitals. Keep only one.`);
      if (key !== entry.key.text) {
        const why = "eksctl silently drops such a key, so the cluster may never have had this setting";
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

/** The candidate that a word is most like, and whether it is close enough to be a misspelling of it. */
export function nearest(word: string, candidates: readonly string[]): { name: string; close: boolean } {
  const bare = (text: string): string =>
    text
      .slice(0, 80)
      .toLowerCase()
      .replace(/[\s_-]/g, "");
  const [best] = candidates
    .map((name) => ({ name, edits: distance(bare(word), bare(name)) }))
    .sort((a, b) => a.edits - b.edits);
  return { name: best?.name ?? "", close: !!best && best.edits <= Math.max(2, word.length / 4) };
}

/** Keys that change a cluster. One of them in the wrong place is an indentation slip, whatever the format. */
const NEVER_STRAY = new Set(
  `managedNodeGroups nodeGroups addons desiredCapacity desiredSize minSize maxSize instanceType instanceTypes
  labels taints tags version releaseVersion configurationValues`.split(/\s+/),
);

function unknownKey({ key }: Entry, known: readonly string[], context: Context): void {
  const slip = slipIn(key.text);
  const { name, close } = nearest(key.text, known);
  const unknown = `unknown key ${JSON.stringify(key.text.slice(0, 80))}.`;
  if (slip) fail(context, key, slip);
  else if (close) fail(context, key, `${unknown} Did you mean ${name}?`);
  else if (context.schemaIsComplete || NEVER_STRAY.has(key.text)) {
    fail(context, key, `${unknown} Check its indentation, or remove it. The nearest known key here is ${name}.`);
  } else {
    const inner = inside(context, key.text, key);
    context.report.warn(key, `${inner.path} is not a key that daytwo knows, so it is left alone. Check its spelling.`);
    context.unmanaged.push(here(inner));
  }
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
