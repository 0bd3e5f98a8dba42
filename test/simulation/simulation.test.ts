import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { simulate } from "./simulate.ts";

const SEEDS = 24;
/** What is common enough to turn up in so few seeds. A long run counts the rest. */
const MIX = [
  "a worker crashed",
  "a stalled process woke without its lease",
  "a call met: lose-reply",
  "an update failed",
  "an update hung",
  "a taskset: reaped",
  "both machines had an active taskset",
];

const bench = (...flags) =>
  new Promise((resolve) =>
    execFile(process.execPath, ["bench/simulation.js", ...flags], (_, stdout, stderr) => resolve(stdout + stderr)),
  );

test("no invariant is broken in a quick set of seeds", { timeout: 600_000 }, async () => {
  const printed = await bench("--seeds", String(SEEDS), "--cores", "1");

  expect(printed).toContain(`Seeds: ${SEEDS}. Failures: 0.`);
  for (const happening of MIX) expect(printed).toContain(happening);
});

test("a seed gives the same trace each time, in any process, and another seed another", async () => {
  const [first, other, again] = [await simulate(4), await simulate(7), await simulate(4)];

  expect(again).toEqual(first);
  expect(await bench("--seed", "4")).toContain(first.trace.join("\n"));
  expect(other.trace.slice(1)).not.toEqual(first.trace.slice(1));
});
