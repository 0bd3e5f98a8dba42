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

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  after(delayMs: number, happen: Event["happen"], held: Event["held"] = () => false): void {
    this.#pending.add({ due: this.#clock.now() + delayMs, happen, held });
  }

  settle(): void {
    const now = this.#clock.now();
    const ready = [...this.#pending].filter((event) => event.due <= now && !event.held());
    for (const event of ready.sort((a, b) => a.due - b.due)) {
      this.#pending.delete(event);
      event.happen(new Date(event.due));
    }
  }
}
