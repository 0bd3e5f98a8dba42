import { z } from "zod";
import { DaytwoError } from "../model/errors.ts";

export const MAX_PAGE = 500;

export const pagingShape = {
  limit: z.coerce.number().int().min(1).max(MAX_PAGE).default(100),
  cursor: z.string().max(400).optional().describe("The `next` of the page before."),
};

export interface Paging {
  readonly limit: number;
  readonly cursor?: string;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next: string | null;
}

type PageSchema<Item extends z.ZodType> = z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }>;

export const pageSchema = <Item extends z.ZodType>(item: Item): PageSchema<Item> =>
  z.object({ items: z.array(item), next: z.string().nullable().describe("Null on the last page.") });

export const noCursor = (): DaytwoError =>
  new DaytwoError("That is no cursor of this list. Give the `next` of the page before.");

/** `found` has to hold one more than the limit, if there are as many. */
export function pageOf<Item>(found: readonly Item[], limit: number, cursorOf: (last: Item) => string): Page<Item> {
  const items = found.slice(0, limit);
  const last = items.at(-1);
  return { items, next: last && found.length > limit ? cursorOf(last) : null };
}

/** For what AWS gives only as a whole. */
export function pageByName<Item extends { readonly name: string }>(
  all: readonly Item[],
  { limit, cursor = "" }: Paging,
): Page<Item> {
  const rest = all.filter(({ name }) => name > cursor).sort((a, b) => (a.name < b.name ? -1 : 1));
  return pageOf(rest, limit, ({ name }) => name);
}
