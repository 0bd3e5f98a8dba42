import { setImmediate, setTimeout } from "node:timers/promises";

let last: Promise<unknown> = Promise.resolve();

/**
 * Waits, and then lets only one request go on in each round of the event loop. Node accepts one connection a round, so a
 * crowded sandbox that answered all that are due would keep new clients waiting until they give up.
 */
export async function afterLatency(ms: number): Promise<void> {
  await setTimeout(ms, undefined, { ref: false });
  last = last.then(() => setImmediate());
  await last;
}
