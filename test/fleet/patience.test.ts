import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Patience } from "../../src/aws/patience.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

const pass = (ms) => vi.setSystemTime(Date.now() + ms);

/** The waits after each of one call's failures, as far as it is tried again. */
async function waitsAfter(errorTypes, patience = new Patience()) {
  const waits = [];
  let token = await patience.acquireInitialRetryToken();
  for (const errorType of errorTypes) {
    token = await patience.refreshRetryTokenForRetry(token, { errorType }).catch(() => undefined);
    if (!token) break;
    waits.push(token.getRetryDelay());
  }
  return waits;
}

const throttled = (times) => Array(times).fill("THROTTLING");

test("waits double up to five seconds, less a random part of at most half", async () => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0);
  const waits = await waitsAfter(throttled(7)).finally(() => random.mockRestore());
  expect(waits).toEqual([100, 200, 400, 800, 1600, 2500, 2500]);
});

test.each([
  ["throttled again and again", throttled(200), 200],
  ["failing in passing", Array(9).fill("TRANSIENT"), 3],
  ["throttled, and then failing in passing", [...throttled(10), ...Array(9).fill("TRANSIENT")], 13],
  ["refused", ["CLIENT_ERROR"], 0],
])("the retries of a call that is %s", async (_, errorTypes, retries) => {
  expect(await waitsAfter(errorTypes)).toHaveLength(retries);
});

test.each([
  ["nothing gets through for just under 30 seconds", () => pass(14_999), 1],
  ["nothing gets through for 30 seconds", () => pass(15_000), 0],
  ["another call gets through", (patience) => [pass(15_000), patience.recordSuccess()], 1],
  ["nothing is asked for 30 seconds", () => pass(30_000), 1],
])("the retries of a throttled call after %s", async (_, meanwhile, retries) => {
  const patience = new Patience();
  await waitsAfter(throttled(1), patience);
  pass(15_000);
  await waitsAfter(throttled(1), patience);
  meanwhile(patience);
  expect(await waitsAfter(throttled(1), patience)).toHaveLength(retries);
});
