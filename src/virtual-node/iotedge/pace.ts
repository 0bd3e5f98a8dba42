import pLimit from "p-limit";
import { type Runtime, rest } from "../runtime.ts";

/**
 * Spaces calls evenly, from the end of one to the start of the next, so that no minute at the hub holds too many
 * however slow the network is. The first call waits too: a process that has just died may have made one.
 */
export class Pace {
  readonly #runtime: Pick<Runtime, "clock" | "signal">;
  readonly #gapMs: number;
  readonly #inTurn = pLimit(1);
  #freeAt: number;

  constructor(runtime: Pick<Runtime, "clock" | "signal">, callsPerMinute: number) {
    this.#runtime = runtime;
    this.#gapMs = Math.floor(60_000 / callsPerMinute) + 1;
    this.#freeAt = runtime.clock.now() + this.#gapMs;
  }

  get waiting(): number {
    return this.#inTurn.pendingCount;
  }

  /** For a caller who would rather choose the call at the last moment. */
  async untilFree(): Promise<void> {
    // A clock that is set back must not stop the calls.
    const wait = Math.min(this.#gapMs, this.#freeAt - this.#runtime.clock.now());
    if (wait > 0) await rest(this.#runtime, wait);
    this.#runtime.signal.throwIfAborted();
    this.#freeAt = 0;
  }

  run<T>(call: () => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      await this.untilFree();
      try {
        return await call();
      } finally {
        this.#freeAt = this.#runtime.clock.now() + this.#gapMs;
      }
    });
  }
}
