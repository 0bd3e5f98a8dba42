type Json = Record<string, unknown>;

const EMPTY: readonly never[] = [];

/** Whether two JSON values are equal. */
function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!equal(a[at], b[at])) return false;
    return true;
  }
  let more = 0;
  for (const key in a) {
    if (!equal((a as Json)[key], (b as Json)[key])) return false;
    if ((a as Json)[key] !== undefined) more++;
  }
  for (const key in b) if ((b as Json)[key] !== undefined) more--;
  return more === 0;
}

/** The pods of a workload are listed together, and comparing each with the last is quicker than looking it up. */
export function rememberingLast<From, To>(make: (from: From) => To): (from: From) => To {
  let last: { from: From; to: To } | undefined;
  return (from) => {
    if (!last || !equal(from, last.from)) last = { from, to: make(from) };
    return last.to;
  };
}

/** Makes equal values one object, whatever the order of their keys. */
export class SharedParts {
  readonly #byKey = new Map<string, object>();
  /** A short text that stands for each shared object in the keys of those that hold it. */
  readonly #names = new Map<object, string>([[EMPTY, "#,"]]);

  /** The one copy of a JSON value, whose parts are shared too. A key whose value is undefined is left out. */
  of<T>(value: T): T {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) {
      if (value.length === 0) return EMPTY as T;
      const items = value.map((item) => this.of(item));
      return this.#first(`[${items.map((item) => this.#nameOf(item)).join("")}`, () => items) as T;
    }
    const entries: [string, unknown][] = [];
    const key = ["{"];
    for (const name of Object.keys(value).sort()) {
      const part = this.of((value as Json)[name]);
      if (part === undefined) continue;
      entries.push([name, part]);
      key.push(this.#nameOf(name), this.#nameOf(part));
    }
    return this.#first(key.join(""), () => Object.fromEntries(entries)) as T;
  }

  #nameOf(part: unknown): string {
    if (typeof part === "string") return `${part.length}"${part}`;
    return (typeof part === "object" && part && this.#names.get(part)) || `${part},`;
  }

  #first(key: string, make: () => object): object {
    const found = this.#byKey.get(key);
    if (found) return found;
    const copy = make();
    this.#byKey.set(key, copy);
    this.#names.set(copy, `#${this.#names.size},`);
    return copy;
  }
}
