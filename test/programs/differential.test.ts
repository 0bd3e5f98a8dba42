import { afterAll, beforeAll, expect, test } from "vitest";
import { generateCase } from "../../bench/differential/generate/case.ts";
import { describe, judge } from "../../bench/differential/judge.ts";
import { Stage } from "../../bench/differential/play/stage.ts";
import { tryCase } from "../../bench/differential/trial.ts";

// The scheduler breaks ties at random, so a seed's pods are not always placed alike. Whether a case goes wrong may
// differ between runs; that the forecast must not call it safe when it does, cannot.
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

let stage;
beforeAll(async () => {
  stage = await Stage.start();
});
afterAll(() => stage?.close());

test.each(SEEDS)("random cluster %i is not forecast to be safe and then really goes wrong", async (seed) => {
  const judgement = judge(await tryCase(stage, generateCase(seed)));

  expect(judgement.disagreements, describe(judgement, true)).not.toContain('false "safe"');
});
