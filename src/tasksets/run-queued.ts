import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { performance } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import type { Queue } from "./queue.ts";
import type { Store } from "./store.ts";

const IN_FLIGHT = 64;
/**
 * A process with no time to spare takes on only this many. More would all be slow, and keeping the leases of slow turns
 * is work too. In the queue they cost nothing, and another replica may have time.
 */
const IN_FLIGHT_WHEN_BUSY = 8;
const BUSY_UTILIZATION = 0.7;
const [TAKE_AT_ONCE, TAKE_EVERY_MS] = [16, 100];
const SWEEP_MS = 2000;
/**
 * A lease that has run out is left to its holder for this long. The forecast of a large cluster holds a process up for
 * seconds, and would do the same to each replica that took over.
 */
const GRACE_MS = 6000;
/** Beyond this many tasksets, the waits between turns stretch in proportion, so that polling does not crowd out work. */
const AT_FULL_PACE = 20;
/** Well below the lateness at which a task takes itself to have been interrupted. */
const MAX_STRETCH_MS = 15_000;
/** How long a taskset is left alone after a turn has failed. */
const SETBACK_MS = 5000;

/** Makes a taskset's next moves under a worker's name. Gives the time of those after them, if there are any. */
export type Turn = (id: string, worker: string) => Promise<number | undefined>;

/** When to give the turn that is due at a time, while so many tasksets are moving. */
function paced(due: number, now: number, moving: number): number {
  const stretchMs = Math.max(0, due - now) * Math.max(0, moving / AT_FULL_PACE - 1);
  return due + Math.round(Math.min(stretchMs, MAX_STRETCH_MS));
}

/** Gives turns to all the tasksets of a database, together with any other runner on the same queue. */
export class QueueRunner {
  readonly #store: Store;
  readonly #queue: Queue;
  readonly #turn: Turn;
  readonly #onError: (error: unknown, taskset?: string) => void;
  readonly #stopping = new AbortController();
  readonly #running = new Map<string, { readonly worker: string; readonly done: Promise<void> }>();
  readonly #loops: Promise<unknown>;
  #moving = 0;
  #usage = performance.eventLoopUtilization();

  constructor(store: Store, queue: Queue, turn: Turn, onError: (error: unknown, taskset?: string) => void) {
    this.#store = store;
    this.#queue = queue;
    this.#turn = turn;
    this.#onError = onError;
    this.#loops = Promise.all([this.#repeat(() => this.#take()), this.#repeat(() => this.#sweep())]);
  }

  /** For a taskset that is new or has been resumed. Should this fail, the next sweep finds it. */
  async wake(id: string): Promise<void> {
    await this.#queue.send([id], this.#store.clock.now()).catch((error: unknown) => this.#onError(error, id));
  }

  /** Lets the turns under way end for a while, and then gives their tasksets up to the other replicas. */
  async stop(patienceMs: number): Promise<void> {
    this.#stopping.abort();
    const ended = this.#loops.then(() => Promise.all([...this.#running.values()].map(({ done }) => done)));
    await Promise.race([ended, setTimeout(patienceMs, undefined, { ref: false })]);
    const now = this.#store.clock.now();
    await Promise.allSettled([...this.#running].map(([id, { worker }]) => this.#store.handOn(id, worker, now)));
    await this.#queue.close();
  }

  /** `work` gives how long to rest. */
  async #repeat(work: () => Promise<number>): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const restMs = await work().catch((error: unknown) => {
        this.#onError(error);
        return SWEEP_MS;
      });
      await setTimeout(restMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #take(): Promise<number> {
    const isBusy = performance.eventLoopUtilization(this.#usage).utilization > BUSY_UTILIZATION;
    this.#usage = performance.eventLoopUtilization();
    const room = Math.min(TAKE_AT_ONCE, (isBusy ? IN_FLIGHT_WHEN_BUSY : IN_FLIGHT) - this.#running.size);
    const ids = room > 0 ? await this.#queue.take(room) : [];
    for (const id of ids) if (!this.#running.has(id)) this.#start(id);
    return TAKE_EVERY_MS;
  }

  /** Finds what has dropped out of the queue: its replica has died, or it was begun by a command that has. */
  async #sweep(): Promise<number> {
    const now = this.#store.clock.now();
    // They have waited in it once, and a hand-over must not take longer for a backlog.
    await this.#queue.send(await this.#store.neglected(now - SWEEP_MS, now - GRACE_MS), now, true);
    this.#moving = await this.#store.countMoving();
    return SWEEP_MS;
  }

  #start(id: string): void {
    const report = (error: unknown): void => this.#onError(error, id);
    // The name tells whoever looks in the database which replica is at work.
    const worker = `${hostname()} ${process.pid} ${randomUUID()}`;
    const work = async (): Promise<void> => {
      const { clock } = this.#store;
      const due = await this.#turn(id, worker).catch((error: unknown) => {
        report(error);
        return clock.now() + SETBACK_MS;
      });
      const next = due === undefined ? due : paced(due, clock.now(), this.#moving);
      if (next !== undefined) await this.#store.handOn(id, worker, next);
      // From here on, its next job must not be taken for a second copy of this one.
      this.#running.delete(id);
      if (next !== undefined) await this.#queue.send([id], next);
    };
    const done = work()
      .catch(report)
      .finally(() => this.#running.get(id)?.worker === worker && this.#running.delete(id));
    this.#running.set(id, { worker, done });
  }
}
