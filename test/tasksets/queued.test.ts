import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { memoryQueue } from "../../src/tasksets/queue.ts";
import { QueueRunner } from "../../src/tasksets/run-queued.ts";
import { openSqlite } from "../../src/tasksets/sqlite.ts";
import { storeOn, times } from "../store/fixture.ts";
import { scratch } from "../support/files.ts";

/** A runner on so many tasksets, of which no queue has heard. */
async function runnerOn(count, turn) {
  const fixture = await storeOn(async () => () => openSqlite(scratch().path));
  const { store, create, pass } = fixture;
  await times(count, (index) => create(`c${index}`, { served: true }));
  pass(60_000);
  const errors = [];
  const runner = new QueueRunner(
    store,
    memoryQueue(store.clock),
    () => turn(fixture),
    (error) => errors.push(error),
  );
  onTestFinished(() => runner.stop(0).then(() => expect(errors).toEqual([])));
  return fixture;
}

test.each([
  [20, 1000, 1000],
  [30, 1000, 1500],
  [50, 15_000, 30_000],
])("with %i tasksets moving, a wait of %i ms takes %i", async (count, askedMs, givenMs) => {
  const { db, now } = await runnerOn(count, async ({ now }) => now() + askedMs);

  const waits = () => db.selectFrom("tasksets").select("next_at").distinct().execute();
  await vi.waitFor(async () => expect(await waits()).toEqual([{ next_at: now() + givenMs }]), 30_000);
});

test("a process with no time to spare takes on few turns, and the rest once it has", async () => {
  let begun = 0;
  await runnerOn(20, () => new Promise(() => begun++));

  for (const end = Date.now() + 1000; Date.now() < end || begun === 0; await setImmediate()) {
    for (const busyUntil = Date.now() + 20; Date.now() < busyUntil; );
  }

  expect(begun).toBe(8);
  await vi.waitFor(() => expect(begun).toBe(20), 30_000);
});
