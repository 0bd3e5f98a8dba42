// How many round trips to AWS the built program's `plan` takes, for each kind of plan.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { KINDS, stageFor } from "../../test/support/plan-kinds.ts";
import { describeWaves, roundCounter } from "../../test/support/rounds.ts";
import { daytwo, judge, LATENCY_MS, QUIET_MS } from "./program.ts";

const LIMIT = 6;
/** A trial mostly waits, and none is timed. */
const AT_ONCE = 2;
/** Every kind is planned for 30 groups, and these for fewer too. */
const ALSO_SMALL = ["no change", "all at once"];

const flagOf = (option) => `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

async function measure(kind, groups) {
  const { hold, measureWithin } = roundCounter();
  const { sandbox, file } = await stageFor(kind, groups, { hold, latencyMs: LATENCY_MS });
  const cwd = mkdtempSync(join(tmpdir(), "daytwo-bench-"));
  try {
    writeFileSync(join(cwd, file.name), file.text);
    // A plan that is refused has read less, and so is no measure. It exits with 3, which ends the benchmark.
    const args = [
      "plan",
      file.name,
      "--output",
      "json",
      "--accept",
      "all",
      ...Object.keys(kind.options ?? {}).map(flagOf),
    ];
    return await measureWithin(LIMIT, () => daytwo(args, sandbox, cwd), { quietMs: QUIET_MS });
  } finally {
    rmSync(cwd, { recursive: true });
    await sandbox.close();
  }
}

export async function plan() {
  const trials = Object.entries(KINDS).flatMap(([name, kind]) =>
    (ALSO_SMALL.includes(name) ? [1, 10, 30] : [30]).map((groups) => ({ name, kind, groups })),
  );
  return pLimit(AT_ONCE).map(trials, async ({ name, kind, groups }) => {
    const { result, waves, depth, calls } = await measure(kind, groups);
    const figure = `${depth} deep, ${calls} calls, ${JSON.parse(result.stdout).steps.length} steps`;
    const holds = judge(`plan of ${groups}: ${name}`, figure, depth <= LIMIT, `at most ${LIMIT}`);
    if (!holds) console.log(describeWaves(waves));
    return holds;
  });
}
