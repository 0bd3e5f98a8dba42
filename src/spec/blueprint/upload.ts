import { posix } from "node:path";
import { remembered } from "../../model/maps.ts";
import { type Open, TooLarge } from "./disk.ts";

/** Each add-on that names a file gets a copy of its own. */
const MAX_OPENED_MB = 32;

/** By path, why what is there is not among the files. */
export type Withheld = ReadonlyMap<string, string>;

export const tidy = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

/** Opens only some files that are held in memory, and the folders that their paths imply. No path leads to a disk. */
export function openAmong(files: Iterable<readonly [path: string, bytes: Buffer]>, withheld?: Withheld): Open {
  const contents = new Map<string, Buffer>();
  const folders = new Map<string, Set<string>>();
  for (const [given, bytes] of files) {
    let path = tidy(given);
    contents.set(path, bytes);
    for (; !["", ".", ".."].includes(posix.basename(path)); path = posix.dirname(path)) {
      const entries = remembered(folders, posix.dirname(path), () => new Set());
      if (entries.has(posix.basename(path))) break;
      entries.add(posix.basename(path));
    }
  }
  let bytesLeft = MAX_OPENED_MB * 2 ** 20;
  return (path, maxBytes) => {
    if (withheld?.has(tidy(path))) throw new Error(withheld.get(tidy(path)));
    const [bytes, entries] = [contents.get(tidy(path)), folders.get(tidy(path))];
    if (entries) return { names: [...entries].sort() };
    if (!bytes) throw new Error("It was not sent with the cluster file, and a server reads nothing else. Send it too.");
    if (bytes.length > maxBytes) throw new TooLarge();
    bytesLeft -= bytes.length;
    if (bytesLeft >= 0) return { bytes };
    throw new Error(`The add-ons name more than ${MAX_OPENED_MB} MB in all. Leave out those that are not in use.`);
  };
}
