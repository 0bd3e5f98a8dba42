/** Every item on every page of one of the SDK's paginators. */
export async function collect<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/** For calls that take only so many names at a time. */
export async function inBatches<Item>(
  names: Iterable<string>,
  size: number,
  call: (batch: string[]) => Promise<readonly Item[] | undefined>,
): Promise<Item[]> {
  const all = [...new Set(names)];
  const batches = Array.from({ length: Math.ceil(all.length / size) }, (_, at) =>
    all.slice(at * size, (at + 1) * size),
  );
  return (await Promise.all(batches.map(call))).flatMap((items) => items ?? []);
}
