import type { Clock } from "../../model/clock.ts";

interface Event {
  readonly due: number;
  readonly happen: (at: Date) => void;
  readonly held: () => boolean;
}

/** What is yet to happen. Nothing runs by itself: each request first settles whatever has fallen due. */
export class Timeline {
  readonly #clock: Clock;
  readonly #pending = new Set<Event>();
  #settledTo = Number.NEGATIVE_INFINITY;
  #isSettling = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** While an event happens, it is that event's time, so that what it sets off is not late for being looked at late. */
  now(): number {
    return this.#isSettling ? this.#settledTo : this.#clock.now();
  }

  after(delayMs: number, happen: Event["happen"], held: Event["held"] = () => false): void {
    this.#pending.add({ due: this.now() + delayMs, happen, held });
  }

  settle(): void {
    const now = this.#clock.now();
    this.#isSettling = true;
    try {
      for (let event = this.#next(now); event; event = this.#next(now)) {
        this.#pending.delete(event);
        this.#settledTo = Math.max(this.#settledTo, event.due);
        event.happen(new Date(event.due));
      }
    } finally {
      this.#isSettling = false;
      this.#settledTo = now;
    }
  }

  #next(now: number): Event | undefined {
    const ready = [...this.#pending].filter((event) => event.due <= now && !event.held());
    return ready.sort((a, b) => a.due - b.due)[0];
  }
}
