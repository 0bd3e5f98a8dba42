/** A token bucket for each service and region. It starts full, and holds a second's worth of calls. */
export class RateLimit {
  readonly #perSecond: number;
  readonly #buckets = new Map<string, { readonly tokens: number; readonly at: number }>();

  constructor(perSecond: number) {
    this.#perSecond = perSecond;
  }

  /** A call that is refused takes no token. */
  refuses(service: string, region: string, now: number): boolean {
    const key = `${service} ${region}`;
    const burst = Math.max(1, this.#perSecond);
    const last = this.#buckets.get(key) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, last.tokens + (Math.max(0, now - last.at) * this.#perSecond) / 1000);
    if (tokens < 1) return true;
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
    return false;
  }
}
