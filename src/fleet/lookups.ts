import { LRUCache } from "lru-cache";

const TTL_MS = 5 * 60_000;
const MAX_ENTRIES = 10_000;

/**
 * What AWS publishes and seldom changes: images, add-on versions and support dates. It is for showing. Whatever decides
 * a change reads afresh.
 */
export class Lookups {
  readonly #answers: LRUCache<string, Promise<unknown>>;

  constructor(now: () => number = Date.now) {
    this.#answers = new LRUCache({ max: MAX_ENTRIES, ttl: TTL_MS, ttlResolution: 0, perf: { now } });
  }

  /** Loads, in one go, the keys that nobody has asked for lately or is asking for now. A failure is not kept. */
  async all<Value>(
    scope: string,
    keys: Iterable<string>,
    load: (missing: string[]) => Promise<ReadonlyMap<string, Value>>,
  ): Promise<Map<string, Value | undefined>> {
    const kept = [...new Set(keys)].map((key) => [key, this.#answers.get(`${scope} ${key}`)] as const);
    const missing = kept.flatMap(([key, answer]) => (answer ? [] : key));
    const loading = missing.length > 0 ? load(missing) : undefined;
    const answers = kept.map(async ([key, earlier]) => {
      const answer =
        earlier ??
        this.#keep(
          `${scope} ${key}`,
          loading?.then((found) => found.get(key)),
        );
      return [key, (await answer) as Value | undefined] as const;
    });
    return new Map(await Promise.all(answers));
  }

  #keep(key: string, answer: Promise<unknown> | undefined): Promise<unknown> | undefined {
    this.#answers.set(key, answer);
    answer?.catch(() => this.#answers.peek(key) === answer && this.#answers.delete(key));
    return answer;
  }
}
