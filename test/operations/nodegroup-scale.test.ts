import { expect, test } from "vitest";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { withWeb } from "../support/files.ts";
import { worldOf } from "../support/world.ts";

const AUTOSCALED = { tags: { "k8s.io/cluster-autoscaler/enabled": "true" }, desiredCapacity: 3, maxSize: 20 };
const sizeOf = async (world) => (await world.group("web")).scalingConfig;

test("a group grows, with its bounds", async () => {
  const world = await worldOf(withWeb());

  await world.converge(withWeb({ desiredCapacity: 6, minSize: 3, maxSize: 9 }));

  expect(await sizeOf(world)).toEqual({ desiredSize: 6, minSize: 3, maxSize: 9 });
});

test("zero is a real minimum, and a size that is left out is left alone", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 3 }));

  await world.converge(withWeb({ desiredCapacity: null, minSize: 0, maxSize: undefined }));

  expect(await sizeOf(world)).toEqual({ desiredSize: 3, minSize: 0, maxSize: 4 });
});

test.each([
  [{ desiredCapacity: 0, minSize: undefined }, /present minimum, 1. Add minSize: 0/],
  [{ desiredCapacity: 5, maxSize: undefined }, /present maximum, 4. Add maxSize: 5/],
  [
    { desiredCapacity: undefined, minSize: 5, maxSize: undefined },
    /minSize: 5 is more than the group's present maximum/,
  ],
])("%o is refused", async (fields, refusal) => {
  const world = await worldOf(withWeb());

  expect(await world.refusals(withWeb(fields))).toEqual([expect.stringMatching(refusal)]);
});

test.each([AUTOSCALED, { desiredCapacity: 3, maxSize: 20, iam: { withAddonPolicies: { autoScaler: true } } }])(
  "what an autoscaler added stays, and the plan says so",
  async (fields) => {
    const world = await worldOf(withWeb(fields));
    await world.autoscale("web", 12);

    expect(await world.plan(withWeb(fields))).toMatchObject({
      steps: [],
      refusals: [],
      notes: [expect.stringMatching(/autoscaler owns the size of web, now 12/)],
    });
    await world.converge(withWeb({ ...fields, maxSize: 30 }));
    expect(await sizeOf(world)).toEqual({ desiredSize: 12, minSize: 1, maxSize: 30 });
  },
);

test("an autoscaled group moves only as far as its new minimum", async () => {
  const world = await worldOf(withWeb(AUTOSCALED));
  await world.autoscale("web", 12);

  await world.converge(withWeb({ ...AUTOSCALED, minSize: 14, desiredCapacity: 18 }));

  expect(await sizeOf(world)).toEqual({ desiredSize: 14, minSize: 14, maxSize: 20 });
});

test("the size is read again when the step runs", async () => {
  const world = await worldOf(withWeb(AUTOSCALED));
  const id = await world.submit(withWeb({ ...AUTOSCALED, minSize: 5, desiredCapacity: 5 }));
  await world.autoscale("web", 9);

  await runTaskset(world.context, id);

  expect(await sizeOf(world)).toEqual({ desiredSize: 9, minSize: 5, maxSize: 20 });
});

test.each([{ desiredCapacity: 3, maxSize: 9 }, { maxSize: 3 }])(
  "a group that grew after the plan is not shrunk by %o",
  async (fields) => {
    const world = await worldOf(withWeb());
    const id = await world.submit(withWeb(fields));
    await world.autoscale("web", 4);

    const { tasks } = await runTaskset(world.context, id);

    expect(tasks).toMatchObject([{ status: "failed", error: expect.stringContaining("grown to 4 nodes") }]);
    expect((await sizeOf(world)).desiredSize).toBe(4);
  },
);
