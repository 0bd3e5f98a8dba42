import { invalid } from "./wire.ts";

const MAX_SECTION_BYTES = 32 * 1024;
const MAX_STRING_BYTES = 4 * 1024;
const MAX_KEY_BYTES = 1024;
const MAX_DEPTH = 10;
const FORBIDDEN_IN_KEYS = /[\p{Cc}.$# ]/u;

/** Throws unless a module's twin can hold these desired properties. */
export function checkDesired(module: string, desired: object): void {
  const size = checkedSize(desired, [module]);
  if (size > MAX_SECTION_BYTES) {
    throw invalid(`The desired properties of ${module} have ${size} bytes, and the limit is ${MAX_SECTION_BYTES}.`);
  }
}

/** The hub adds up keys and values, and not the JSON around them. */
function checkedSize(value: unknown, path: readonly string[]): number {
  if (typeof value === "string") return checkedLength(value, MAX_STRING_BYTES, path);
  if (typeof value !== "object" || value === null) return typeof value === "number" ? 8 : 4;
  if (path.length - 1 > MAX_DEPTH) throw invalid(`${path.join("/")} is nested more than ${MAX_DEPTH} deep.`);
  let size = 0;
  for (const [key, inner] of Object.entries(value)) {
    const at = [...path, key];
    if (key === "" || FORBIDDEN_IN_KEYS.test(key)) {
      throw invalid(`The name of ${at.join("/")} is empty, or has a control character, '.', '$', '#' or a space.`);
    }
    size += (Array.isArray(value) ? 0 : checkedLength(key, MAX_KEY_BYTES, at)) + checkedSize(inner, at);
  }
  return size;
}

function checkedLength(text: string, most: number, path: readonly string[]): number {
  const bytes = Buffer.byteLength(text.replace(/\p{Cc}/gu, ""));
  if (bytes > most) throw invalid(`${path.join("/")} has ${bytes} bytes, and the limit is ${most}.`);
  return bytes;
}
