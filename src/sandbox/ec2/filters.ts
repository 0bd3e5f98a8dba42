import { z } from "zod";
import type { TextMap } from "../../model/desired.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formInteger } from "../wire/form.ts";
import type { Call } from "../wire/service.ts";

/** The parameters that every `Describe` call of EC2 takes. */
export const listing = (minResults = 5, maxResults = 1000) =>
  z.strictObject({
    Filter: z.array(z.strictObject({ Name: z.string(), Value: z.array(z.string()) })).default([]),
    MaxResults: formInteger(minResults, maxResults).optional(),
    NextToken: z.string().optional(),
  });
type Listing = z.output<ReturnType<typeof listing>>;

export const names = z.array(z.string()).default([]);

export interface Search<Item> {
  readonly among: Iterable<Item>;
  /** What the caller asked for by id or name. If there is any, only these are searched. */
  readonly named: readonly Item[];
  readonly filters: Readonly<Record<string, (item: Item) => string | undefined>>;
  readonly tags?: (item: Item) => TextMap;
  readonly defaultPageSize?: number;
}

/** Looks up each id. Unlike a filter, an id that matches nothing is an error. */
export function lookUp<Item>(
  ids: readonly string[],
  find: (id: string) => Item | undefined,
  notFound: (id: string) => AwsError,
): Item[] {
  return ids.map((id) => {
    const item = find(id);
    if (item === undefined) throw notFound(id);
    return item;
  });
}

function wildcard(pattern: string): RegExp {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".?")}$`, "s");
}

function valuesReader<Item>(name: string, { filters, tags }: Search<Item>): (item: Item) => (string | undefined)[] {
  if (tags && name === "tag-key") return (item) => Object.keys(tags(item));
  if (tags && name.startsWith("tag:")) return (item) => [tags(item)[name.slice("tag:".length)]];
  const read = Object.hasOwn(filters, name) ? filters[name] : undefined;
  if (!read) throw new AwsError(400, "InvalidParameterValue", `The filter '${name}' is invalid`);
  return (item) => [read(item)];
}

/** An item must match every filter, and one value of each. What was asked for by id comes in one page, as in EC2. */
export function search<Item>(input: Listing, call: Call, query: Search<Item>): [Item[], string | undefined] {
  const tests = input.Filter.map(({ Name, Value }) => {
    const valuesOf = valuesReader(Name, query);
    const patterns = Value.map(wildcard);
    return (item: Item) => valuesOf(item).some((value) => value !== undefined && patterns.some((p) => p.test(value)));
  });
  const byName = query.named.length > 0;
  const found = [...new Set(byName ? query.named : query.among)].filter((item) => tests.every((test) => test(item)));
  const size = input.MaxResults ?? query.defaultPageSize ?? Number.POSITIVE_INFINITY;
  if (!byName) return call.page(found, { token: input.NextToken, size });
  if (input.MaxResults === undefined) return [found, undefined];
  throw new AwsError(400, "InvalidParameterCombination", "A list of ids cannot be used with the parameter maxResults");
}
