import { expect, test } from "vitest";
import { runTaskset, showTaskset } from "../../src/engine/tasksets.ts";
import { largeApply } from "./large-apply.ts";

const FAULTS = ["throttle", "server-error", "drop", "lose-reply"];

test("a large apply ends as planned though every kind of call that it makes meets every passing fault", async () => {
  const { world, id, expectDoneOnce } = await largeApply();
  const removals = new Map();
  let isRunning = true;
  world.onRequest(({ action }) => {
    if (!isRunning || removals.has(action)) return;
    // Five in a row are more than the Kubernetes client tries by itself.
    removals.set(
      action,
      ["drop", ...FAULTS].map((kind) => world.inject({ action, kind, times: 1 })),
    );
  });
  // Time runs faster only once the worker has started, which it gives up on after a minute.
  world.clock.sleep = async (ms) => world.pass(removals.size > 1 ? 3 * ms : ms);

  const taskset = await runTaskset(world.newContext(), id);
  isRunning = false;
  for (const remove of [...removals.values()].flat()) remove();

  expect([taskset.status, taskset.reason]).toEqual(["succeeded", null]);
  expect(removals.size).toBeGreaterThan(50);
  await expectDoneOnce(taskset);
});

test("credentials that end at any kind of call of a large apply pause it, and nothing fails or is done twice", async () => {
  const { world, id, expectDoneOnce } = await largeApply();
  const seen = new Set();
  let renew: (() => void) | undefined;
  let isRunning = true;
  world.onRequest(({ action }) => {
    if (isRunning && !seen.has(action)) renew ??= world.inject({ action: "*", kind: "expired-token" });
    seen.add(action);
  });

  let pauses = 0;
  let taskset = await runTaskset(world.context, id);
  for (; taskset.status === "paused"; pauses++) {
    expect(taskset).toMatchObject({ reason: expect.stringMatching(/^Needs credentials\. /), findings: [] });
    expect(taskset.tasks.filter(({ error }) => error)).toEqual([]);
    renew();
    renew = undefined;
    // The first call of a kind may be one of the resume's own, and the taskset then stays as it is.
    await runTaskset(world.context, id).catch((error) => expect(error.message).toContain("stays paused"));
    taskset = await showTaskset(world.context, id);
  }
  isRunning = false;
  renew?.();

  expect(pauses).toBeGreaterThan(25);
  await expectDoneOnce(taskset);
});
