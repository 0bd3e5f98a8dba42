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
  readonly #numbers = new Map<unknown, number>([[EMPTY, 0]]);

  /** The one copy of a JSON value, whose parts are shared too. A key whose value is undefined is left out. */
  of<T>(value: T): T {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) {
      if (value.length === 0) return EMPTY as T;
      const items = value.map((item) => this.of(item));
      return this.#first(`[${items.map((item) => this.#nameOf(item)).join("")}`, () => items) as T;
    }
    const entries: [string, unknown][] = [];
    let key = "{";
    for (const name of Object.keys(value).sort()) {
      const part = this.of((value as Json)[name]);
      if (part === undefined) continue;
      entries.push([name, part]);
      key += this.#nameOf(name) + this.#nameOf(part);
    }
    return this.#first(key, () => Object.fromEntries(entries)) as T;
  }

  /** A short text that stands for a shared object or a plain value, and for nothing else. */
  #nameOf(part: unknown): string {
    let number = this.#numbers.get(part);
    if (number === undefined) {
      number = this.#numbers.size;
      this.#numbers.set(part, number);
    }
    return `${number},`;
  }

  #first(key: string, make: () => object): object {
    const found = this.#byKey.get(key);
    if (found) return found;
    const made = make();
    this.#byKey.set(key, made);
    return made;
  }
}
