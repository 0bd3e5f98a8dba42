import { expect, test } from "vitest";
import { simulate } from "./simulate.ts";

const SEEDS = Array.from({ length: 20 }, (_, n) => n + 1);

test.each(SEEDS)("seed %i breaks no invariant", async (seed) => {
  const { failure } = await simulate(seed);

  expect(failure, `Replay it with \`npm run bench:simulation -- --seed ${seed}\``).toBeUndefined();
});

test("a seed gives the same trace each time, and another seed another", async () => {
  const [first, other, again] = [await simulate(2), await simulate(3), await simulate(2)];

  expect(again).toEqual(first);
  expect(other.trace.slice(1)).not.toEqual(first.trace.slice(1));
});
