import { HubError } from "./wire.ts";

const WINDOW_MS = 60_000;

/** Admits so many calls in any minute. One that it refuses does not count. */
export class Throttle {
  readonly #perMinute: number;
  #admitted: number[] = [];

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  admit(now: number): void {
    this.#admitted = this.#admitted.filter((at) => at > now - WINDOW_MS);
    if (this.#admitted.length >= this.#perMinute) {
      throw new HubError(429, "ThrottlingException", `The hub takes ${this.#perMinute} such calls a minute.`);
    }
    this.#admitted.push(now);
  }
}
