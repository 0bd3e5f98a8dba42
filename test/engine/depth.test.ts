import { expect, onTestFinished, test } from "vitest";
import { Context } from "../../src/engine/context.ts";
import { readOne } from "../../src/engine/files.ts";
import { plan } from "../../src/engine/plan.ts";
import { notAllowed } from "../support/permissions.ts";
import { KINDS, stageFor } from "../support/plan-kinds.ts";
import { describeWaves, roundCounter } from "../support/rounds.ts";

async function staged(name, groups) {
  const { hold, measureWithin } = roundCounter();
  const { sandbox, file } = await stageFor(KINDS[name], groups, { hold, latencyMs: 0 });
  onTestFinished(sandbox.close);
  const run = () => plan(new Context({ endpoint: sandbox.endpoint }), readOne([file]).desired, KINDS[name].options);
  return { sandbox, run, measureWithin };
}

test.each([
  ["no change", 3, 4],
  ["latest release", 3, 6],
  ["cluster upgrade", 30, 6],
  ["all at once", 10, 6],
])("a plan for %s of %i groups is at most %i round trips deep", async (name, groups, limit) => {
  const { run, measureWithin } = await staged(name, groups);

  const { result, waves, depth } = await measureWithin(limit, run);

  expect(result.refusals).toEqual([]);
  expect(result.steps.length >= groups).toBe(name !== "no change");
  expect(depth, describeWaves(waves)).toBeLessThanOrEqual(limit);
  expect(notAllowed(waves.flat(), true)).toEqual([]);
});

test("a call that fails while it is read ahead fails the plan that needs it", async () => {
  const { sandbox, run } = await staged("cluster upgrade", 1);
  sandbox.inject({ kind: "deny", action: "DescribeAddonVersions" });

  await expect(run()).rejects.toThrow("eks:DescribeAddonVersions");
});
