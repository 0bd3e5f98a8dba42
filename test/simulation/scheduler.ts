import { setImmediate } from "node:timers";

const START = Date.UTC(2026, 6, 1);
/** A longer sleep counts as an interruption, which is left for when nothing has changed for `LULL_MS`. */
const [LONGEST_NAP_MS, LULL_MS] = [25_000, 70_000];
/** How many times as long as the lull so far an idle process sleeps. */
const OVERSLEEP = 4;

/**
 * Simulated time, and the only thing that wakes a simulated process. It runs one event, and then waits until the
 * process that it woke is blocked again, so `running` always says whose code is being run.
 */
export class Scheduler {
  now = START;
  running = undefined;
  /** Kept, since daytwo may take it for a failed call. */
  escape = undefined;
  #changedAt = START;
  #events = new Set();

  /** An event with a `process` waits while that is frozen, and never happens if it dies. Gives what cancels it. */
  after(ms, event) {
    const due = { ...event, at: this.now + Math.ceil(ms) };
    this.#events.add(due);
    return () => void this.#events.delete(due);
  }

  /** Blocks the running process until its event has come. */
  block(ms, kind) {
    return new Promise((run) => this.after(ms, { kind, process: this.caller(), run }));
  }

  caller() {
    if (this.running) return this.running;
    this.escape = new Error("A process was woken by real I/O or a real timer, so the run would not replay");
    throw this.escape;
  }

  /** A process with nothing else under way oversleeps the more, the longer nothing has changed, so hours take few polls. */
  clock = {
    now: () => this.now,
    sleep: (ms) => {
      const isIdle = ![...this.#events].some(({ process }) => process === this.running);
      const lull = isIdle ? this.now - this.#changedAt : 0;
      const nap = Math.min(lull * OVERSLEEP, lull < LULL_MS ? LONGEST_NAP_MS : Infinity);
      return this.block(Math.max(ms, nap), "sleep");
    },
  };

  noteChange() {
    this.#changedAt = this.now;
  }

  /** Moves the clock to the next event, and gives that. It stays due until it is `run`. */
  next() {
    let [first, soonest] = [undefined, Infinity];
    for (const event of this.#events) {
      if (event.process?.over) this.#events.delete(event);
      const at = event.process?.over ? Infinity : Math.max(event.at, event.process?.frozenUntil ?? 0);
      if (at < soonest || (at === soonest && event.at < first?.at)) [first, soonest] = [event, at];
    }
    if (first) this.now = Math.max(this.now, soonest);
    return first;
  }

  async run(event) {
    this.#events.delete(event);
    this.running = event.process;
    await event.run();
    await new Promise((resolve) => setImmediate(resolve));
    this.running = undefined;
  }
}
