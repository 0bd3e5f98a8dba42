import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { DaytwoError } from "../../model/errors.ts";
import { isMap } from "./fields.ts";
import type { Entry, Reader } from "./gathered.ts";
import { KINDS } from "./kinds.ts";
import { customOwners } from "./owners.ts";

/** An object, checked and cut down to the fields that a forecast reads. */
export interface Trimmed extends Entry {
  readonly fields: object;
  readonly reader: Reader;
}

/** The type of a typed list's items, which do not state their own. */
export interface ObjectType {
  readonly kind?: unknown;
  readonly apiVersion?: unknown;
}

const BY_KIND = new Map(KINDS.map((known) => [known.kind, known]));
const NEVER_READ = new Set(["Secret", "ConfigMap", "Event"]);
const IN_WORDS: Record<string, string> = {
  string: "text",
  number: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
};

const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

function complaintOf(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type": {
      if (issue.input === undefined) return "is missing";
      // YAML has already turned 1.10 into 1.1, so what was meant cannot be told.
      const unquoted = issue.expected === "string" && typeof issue.input !== "object";
      return `must be ${IN_WORDS[issue.expected] ?? "a map"}${unquoted ? ". Put it in quotes" : ""}`;
    }
    case "invalid_value":
      return `must be one of ${issue.values.filter((value) => value !== "").join(", ")}`;
    case "unrecognized_keys":
      return `cannot have the key ${issue.keys[0]}`;
    case "too_small":
      return issue.origin === "string" ? "is empty" : `must be at least ${issue.minimum}`;
    case "too_big":
      return "is too large";
    default:
      return issue.message;
  }
}

/** The fields that a schema names. A refusal says which field is wrong, and never shows its value. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, what: () => string): z.infer<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = schema.safeParse(value, { reportInput: true }).error?.issues ?? [];
  const complaint = issue ? `${z.core.toDotPath(issue.path)} ${complaintOf(issue)}` : "cannot be read";
  throw new DaytwoError(`${what()}: ${complaint.replace(/(?<!\?)$/, ".")}`);
}

function readerFor(kind: string, group: string, hasUid: boolean): Reader | undefined {
  // A custom group has a dot in its name, and may reuse a kind, as Knative does Service.
  const isBuiltIn = (apiVersion: string) => !group.includes(".") || group === groupOf(apiVersion);
  const known = BY_KIND.get(kind);
  if (known && isBuiltIn(known.apiVersion)) return known.reader;
  if (!/^[A-Za-z][A-Za-z\d-]*$/.test(kind)) {
    throw new DaytwoError(`The kind "${kind}" may hold only the letters A to Z and digits.`);
  }
  const isNear = (other: string) => distance(other.toLowerCase(), kind.toLowerCase()) <= Math.max(1, other.length / 6);
  const meant = KINDS.find((near) => isBuiltIn(near.apiVersion) && isNear(near.kind));
  if (meant) throw new DaytwoError(`Kubernetes has no kind ${kind}. Did you mean ${meant.kind}?`);
  return hasUid && !NEVER_READ.has(kind) ? customOwners : undefined;
}

/** Undefined for an object that plays no part in a forecast. */
export function trim(object: unknown, listed: ObjectType = {}): Trimmed | undefined {
  if (!isMap(object)) throw new DaytwoError("This is not a Kubernetes object, which is a map with a kind.");
  const { name, namespace, uid } = isMap(object.metadata) ? object.metadata : ({} as Record<string, unknown>);
  const called = (what: string): string =>
    `${what} ${[namespace, name].filter((part) => part && typeof part !== "object").join("/")}`.trim();
  const kind = object.kind ?? listed.kind;
  const apiVersion = object.apiVersion ?? listed.apiVersion ?? "";
  if (typeof kind !== "string" || kind === "" || typeof apiVersion !== "string") {
    throw new DaytwoError(`${called("The object")} needs a kind and an apiVersion, as text.`);
  }
  if (Array.isArray(object.items) && kind.endsWith("List")) {
    throw new DaytwoError(`A ${kind} stands where one object should. Put its items in its place.`);
  }
  const group = groupOf(apiVersion);
  const reader = readerFor(kind, group, Boolean(uid));
  if (!reader) return undefined;
  const fields = checked(reader.schema, object, () => called(kind)) as object;
  const key = `${reader === customOwners ? group : ""}/${kind}/${namespace || "default"}/${name}`;
  return { key, kind, apiVersion, fields, reader };
}
