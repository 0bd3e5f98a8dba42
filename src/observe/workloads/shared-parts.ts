/** Makes equal values one object, whatever the order of their keys. */
export class SharedParts {
  readonly #byText = new Map<string, unknown>();

  /** The one copy of a JSON value, whose parts are shared too. A key whose value is undefined is left out. */
  of<T>(value: T): T {
    if (typeof value !== "object" || value === null) return value;
    return this.remember(JSON.stringify(value), () => {
      const copy = Array.isArray(value) ? value.map((item) => this.of(item)) : this.#inOrder(value);
      return this.remember(JSON.stringify(copy), () => copy as T);
    });
  }

  /** Makes a value only the first time that its key is seen. */
  remember<T>(key: string, make: () => T): T {
    let value = this.#byText.get(key) as T | undefined;
    if (value === undefined) {
      value = make();
      this.#byText.set(key, value);
    }
    return value;
  }

  #inOrder(value: object): object {
    const entries = Object.entries(value).filter(([, part]) => part !== undefined);
    entries.sort(([a], [b]) => (a < b ? -1 : 1));
    return Object.fromEntries(entries.map(([key, part]) => [key, this.of(part)]));
  }
}
