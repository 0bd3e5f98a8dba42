import { z } from "zod";
import type { FreeForm } from "../../model/desired.ts";
import {
  type Context,
  fail,
  here,
  inside,
  list,
  object,
  type Reader,
  type Shape,
  scalar,
  warn,
  wrongKind,
} from "./readers.ts";
import { slipIn, variableIn } from "./slips.ts";
import { isBlank, type Tree } from "./tree.ts";
import { nearestOf } from "./unknown-keys.ts";

// The kinds of value that cluster files hold.

export const text: Reader<string> = scalar(z.string());
export const texts: Reader<string[]> = list(text);
export const matching = (pattern: RegExp, otherwise: string): Reader<string> =>
  scalar(z.string().regex(pattern, otherwise));

/** eksctl reads YAML 1.1, where all of these are booleans. */
const TRUE = ["true", "yes", "on", "y"];
const FALSE = ["false", "no", "off", "n"];
export const flag: Reader<boolean> = scalar(
  z.stringbool({ truthy: TRUE, falsy: FALSE, error: "is neither true nor false. Write one of them." }),
);

export function count(min: number, max = 2 ** 31 - 1): Reader<number> {
  const outOfRange = `is out of range. Write a number from ${min} to ${max}.`;
  return scalar(
    z
      .string()
      .regex(/^(?!0\d)/, "starts with a zero, which some YAML readers take as octal. Remove the zero.")
      .regex(/^[+-]?\d+(\.0{1,2})?$/, "is not a whole number. Write digits only.")
      .transform(Number)
      .pipe(z.number(outOfRange).min(min, outOfRange).max(max, outOfRange)),
  );
}

export const decimal: Reader<number> = scalar(
  z
    .string()
    .regex(/^(\d{1,9}(\.\d*)?|\.\d+)(e[+-]?\d{1,2})?$/i, "is not a number. Write one such as 0.05.")
    .transform(Number),
);

/** One of some words, in any letter case, with or without underscores. */
export function oneOf<const T extends string>(words: readonly T[]): Reader<T> {
  const bare = (word: string): string => word.toLowerCase().replaceAll("_", "");
  return scalar(
    z.string().transform((word, context) => {
      const match = words.find((candidate) => bare(candidate) === bare(word));
      if (match) return match;
      const { name, close } = nearestOf(words)(word);
      context.addIssue(close ? `is not known. Did you mean ${name}?` : `is not known. Use ${words.join(", ")}.`);
      return z.NEVER;
    }),
  );
}

/** Text for another program, whose `${…}` are its own. */
export const script: Reader<string> = (node, context) =>
  node.kind === "scalar" && !isBlank(node)
    ? node.text
    : wrongKind(node, context, "text (in quotes, if it has a colon)");

function dataOf(node: Tree): unknown {
  if (node.kind === "list") return node.items.map(dataOf);
  if (node.kind === "map") return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, dataOf(value)]));
  // YAML's versions disagree on what number 0644 is, and an account id must keep its zero.
  if (typeof node.value === "number" && (/^0\d/.test(node.text) || !Number.isFinite(node.value))) return node.text;
  const word = node.quoted ? "" : node.text.toLowerCase();
  return TRUE.includes(word) || (FALSE.includes(word) ? false : node.value);
}

/** A document for another program, such as an IAM policy. Its keys keep their spelling. */
export const freeForm: Reader<FreeForm> = (node, context) => {
  if (node.kind !== "map") return wrongKind(node, context, "a map of keys to values");
  const data = dataOf(node) as FreeForm;
  warnOfVariables(JSON.stringify(data), node, context);
  return data;
};

/** The other program may expand `${NAME}` itself, as Fluent Bit does, so here one is only probably a mistake. */
export function warnOfVariables(foreignText: string, node: Tree, context: Context): void {
  const placeholder = variableIn(foreignText);
  if (placeholder) warn(context, node, `unless the program that reads this expands it, ${placeholder}`);
}

/** Read by nobody: it neither describes the cluster nor can hold a mistake that matters. */
export const ignored: Reader<never> = () => undefined;

/** A key that belongs somewhere else. */
export const misplaced =
  (message: string): Reader<never> =>
  (node, context) =>
    isOff(node) ? undefined : fail(context, context.at, message);

/** IAM policies and kubelet settings have `${…}` and `<…` of their own, and a proxy's password may hold anything. */
const FOREIGN_TEXT = /^(attachPolicy|permissionPolicy|policy|kubeletExtraConfig|proxyconfig|proxy|description)$/i;

/** Any value at all, searched only for placeholders and the like. */
export const anything: Reader<never> = (node, context) => {
  if (FOREIGN_TEXT.test(context.key)) return undefined;
  if (node.kind === "list") list(anything)(node, context);
  if (node.kind === "map") {
    for (const { key, value } of node.entries) {
      anything(key, context);
      anything(value, inside(context, key.text, key));
    }
  }
  const slip = node.kind === "scalar" && slipIn(node.text);
  return slip ? fail(context, node, slip) : undefined;
};

function isOff(node: Tree): boolean {
  if (node.kind === "list") return node.items.length === 0;
  if (node.kind === "map") return node.entries.every(({ value }) => isOff(value));
  return isBlank(node) || dataOf(node) === false;
}

/** A field that daytwo knows but does not manage. It is checked by `reader`, and remembered unless it is off. */
export function unmanaged(reader: Reader<unknown> = anything): Reader<never> {
  return (node, context) => {
    reader(node, { ...context, fields: new Map(), unmanaged: [] });
    if (!isOff(node)) context.unmanaged.push(here(context));
    return undefined;
  };
}

/** A shape in which each of some names, split by white space, has the same reader. */
export const each = <T>(names: string, reader: Reader<T>): Record<string, Reader<T>> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, reader]));

/** A map of which only the spelling of the keys is checked. */
export const keys = (names: string, nested: Shape = {}): Reader<unknown> =>
  object({ ...each(names, anything), ...nested });

/** A shape with some unmanaged fields. Its type names none of them, since they never have a value. */
export const unmanagedKeys = (names: string): Record<never, Reader<never>> => each(names, unmanaged());
