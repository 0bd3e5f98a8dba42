import { afterAll, beforeAll, expect, test } from "vitest";
import { generateCase } from "../../bench/differential/generate/case.ts";
import { describe, judge } from "../../bench/differential/judge.ts";
import { Stage } from "../../bench/differential/play/stage.ts";
import { BASE_ORDERS, tryCase } from "../../bench/differential/trial.ts";

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

let stage;
beforeAll(async () => {
  stage = await Stage.start();
});
afterAll(() => stage?.close());

// The scheduler breaks ties at random, so ten cases are too few to hold to a rate of false alarms. Further orders only
// serve to confirm alarms, and are left out.
test("no random cluster that is forecast to be safe really goes wrong", { timeout: 600_000 }, async () => {
  const judgements = [];
  for (const seed of SEEDS) judgements.push(judge(await tryCase(stage, generateCase(seed), BASE_ORDERS)));

  const safe = judgements.filter(({ told }) => told.verdict === "safe");
  expect(safe.filter(({ isWrong }) => isWrong).map((judgement) => describe(judgement, true))).toEqual([]);
  expect(safe.length).toBeGreaterThan(0);
  expect(judgements.some(({ isWrong }) => isWrong)).toBe(true);
});
