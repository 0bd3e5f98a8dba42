import { expect, test } from "vitest";
import { SELF_MANAGED } from "../crashes/cases.ts";
import { withOwn } from "../support/self-managed.ts";
import { reapedAtEveryCall } from "./every-call.ts";
import { applyAndDie, reapOne, tracesIn, worldBefore } from "./stalling.ts";

reapedAtEveryCall(SELF_MANAGED);

test("a roll that has only empty spare instances left has succeeded, and they go", async () => {
  const world = await worldBefore(["1.32", "1.33"].map((version) => withOwn({ version, desiredCapacity: 1 })));
  await applyAndDie(world, "TerminateInstanceInAutoScalingGroup");

  const { status, did } = await reapOne(world);

  expect([status, did[0]]).toEqual(["succeeded", expect.stringContaining("Terminated the spare instance")]);
  expect([(await world.plan(world.file)).steps, await tracesIn(world)]).toEqual([[], []]);
});
