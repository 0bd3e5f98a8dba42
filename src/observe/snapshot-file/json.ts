import { DaytwoError } from "../../model/errors.ts";
import type { Contents, Head } from "./contents.ts";
import { JsonCursor, MAX_VALUE_BYTES, TOO_LARGE } from "./json-cursor.ts";

/** Reads any number of JSON values, holding only a few of a list's items at a time. */
export async function readJson(chunks: AsyncIterable<Buffer>, contents: Contents): Promise<void> {
  const cursor = new JsonCursor(chunks);
  while (await cursor.peek()) {
    if ((await cursor.expect("{", "[")) === "{") await readDocument(cursor, contents);
    else {
      await readItems(cursor, contents, {});
      contents.closeList({});
    }
  }
}

async function readDocument(cursor: JsonCursor, contents: Contents): Promise<void> {
  const head: Head = Object.create(null);
  let isList = false;
  let limit = cursor.at + MAX_VALUE_BYTES;
  await cursor.take("{");
  let next = (await cursor.expect('"', "}")) === "}" ? await cursor.take("}") : ",";
  for (; next === ","; next = await cursor.take(",", "}")) {
    await cursor.expect('"');
    const key = String((await cursor.value()).value);
    await cursor.take(":");
    if (key === "items" && (await cursor.peek()) === "[") {
      isList = true;
      contents.openList(head);
      await readItems(cursor, contents, head);
      limit = cursor.at + MAX_VALUE_BYTES;
    } else head[key] = (await cursor.value()).value;
    if (cursor.at > limit) throw cursor.flaw(TOO_LARGE);
  }
  if (isList) contents.closeList(head);
  else contents.addDocument(head);
}

/** What lies between two items, with the beginning of the second up to its first key. */
const SEAM = /^\s*,\s*\{\s*"\w+"/;
const SEAM_BYTES = 100;

async function readItems(cursor: JsonCursor, contents: Contents, head: Head): Promise<void> {
  let seam: Buffer | undefined;
  let triedUpTo = 0;
  await cursor.take("[");
  let next = (await cursor.peek()) === "]" ? await cursor.take("]") : ",";
  for (; next === ","; next = await cursor.take(",", "]")) {
    // Scanning each byte would double the time. So guess that an item ends wherever the last seam shows again: if the
    // text up to there parses as a run of values, the guess was right. If not, the scan finds out why, and where.
    if (seam && cursor.at >= triedUpTo) {
      const { text, length } = await cursor.runUpTo(seam);
      triedUpTo = cursor.at + length;
      if (text && addsAll(text, contents, head)) {
        cursor.at += length;
        continue;
      }
    }
    const { value, start } = await cursor.value();
    try {
      contents.addItem(value, head);
    } catch (error) {
      throw error instanceof DaytwoError ? cursor.flaw(error.message, start) : error;
    }
    const between = SEAM.exec(cursor.ahead.toString("latin1", 0, SEAM_BYTES));
    if (between) seam = Buffer.from(`}${between[0]}`, "latin1");
  }
}

/** If it fails part of the way, no harm is done, since an object that comes again counts once. */
function addsAll(items: string, contents: Contents, head: Head): boolean {
  try {
    for (const item of JSON.parse(items)) contents.addItem(item, head);
    return true;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof DaytwoError) return false;
    throw error;
  }
}
