import { DaytwoError } from "../../model/errors.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Contents } from "./contents.ts";
import { Flaw } from "./flaw.ts";
import { readJson } from "./json.ts";

/** How far to look for the first character, which tells JSON from YAML. */
const START_BYTES = 4096;

/** The first bytes of a stream, and the stream with them put back. */
async function peeked(chunks: AsyncIterable<Buffer>): Promise<[Buffer, (skip: number) => AsyncIterable<Buffer>]> {
  const iterator = chunks[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < START_BYTES) {
    const { done, value } = await iterator.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  async function* from(skip: number): AsyncIterable<Buffer> {
    yield start.subarray(skip);
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [start, from];
}

/** Windows PowerShell saves what a command prints as UTF-16. */
async function* inUtf8(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const [start, from] = await peeked(chunks);
  const mark = start.toString("hex", 0, 3);
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[mark.slice(0, 4)];
  if (!encoding) return yield* from(mark === "efbbbf" ? 3 : 0);
  const decoder = new TextDecoder(encoding);
  for await (const chunk of from(0)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** Reads daytwo's own file or kubectl's output, all of it or none. A chunk need last only until the next is asked for. */
export async function readSnapshot(name: string, chunks: AsyncIterable<Buffer>): Promise<Snapshot> {
  const contents = new Contents();
  try {
    const [start, from] = await peeked(inUtf8(chunks));
    if (start.subarray(0, START_BYTES).includes(0)) {
      throw new DaytwoError("It is not UTF-8 text. Unpack it if it is compressed, or save it as UTF-8.");
    }
    const isJson = /^\s*[{[]/.test(start.toString("latin1", 0, START_BYTES));
    const read = isJson ? readJson : (await import("./yaml.ts")).readYaml;
    await read(from(0), contents);
    return contents.finish();
  } catch (error) {
    if (!(error instanceof DaytwoError)) throw error;
    throw new DaytwoError(`${name}${error instanceof Flaw ? `, ${error.place}` : ""}: ${error.message}`);
  }
}
