// How many round trips to AWS the built program's `plan` takes, for each kind of plan.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { DEEPER_KINDS, KEYS, KINDS, stageFor } from "../../test/support/plan-kinds.ts";
import { describeWaves, roundCounter } from "../../test/support/rounds.ts";

const BIN = fileURLToPath(new URL("../../dist/daytwo.js", import.meta.url));
const LATENCY_MS = 50;
const LIMIT = 6;
/** Longer than the program thinks between two calls of one wave. */
const QUIET_MS = 130;
/** A trial mostly waits, and none is timed. */
const AT_ONCE = 2;
/** Every kind is planned for 30 groups, and these for fewer too. */
const ALSO_SMALL = ["no change", "all at once"];

const flagOf = (option) => `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Gives the plan. One that was refused has read less, and so is no measure. */
function runPlan(cwd, endpoint, { options = {} }) {
  const args = [BIN, "plan", "after.yaml", "--output", "json", "--accept", "all", ...Object.keys(options).map(flagOf)];
  const env = {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    HOME: cwd,
  };
  return new Promise((resolve, reject) => {
    execFile(process.execPath, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}${stdout.slice(0, 2000)}`)) : resolve(JSON.parse(stdout)),
    );
  });
}

async function measure(kind, groups) {
  const { hold, measureWithin } = roundCounter();
  const { sandbox, file } = await stageFor(kind, groups, { hold, latencyMs: LATENCY_MS });
  const cwd = mkdtempSync(join(tmpdir(), "daytwo-bench-"));
  try {
    writeFileSync(join(cwd, file.name), file.text);
    const run = () => runPlan(cwd, sandbox.endpoint, kind);
    return await measureWithin(kind.depth ?? LIMIT, run, { quietMs: QUIET_MS });
  } finally {
    rmSync(cwd, { recursive: true });
    await sandbox.close();
  }
}

/** Prints the figures, and says whether all hold. A kind that is known to miss the limit is held to its own figure. */
export async function planDepth(): Promise<boolean> {
  const trials = Object.entries({ ...KINDS, ...DEEPER_KINDS }).flatMap(([name, kind]) =>
    (ALSO_SMALL.includes(name) ? [1, 10, 30] : [30]).map((groups) => ({ name, kind, groups })),
  );
  const measured = await pLimit(AT_ONCE).map(trials, async (each) => ({
    ...each,
    ...(await measure(each.kind, each.groups)),
  }));
  return measured.map(report).every(Boolean);
}

function report({ name, kind, groups, result, waves, depth, calls }) {
  const holds = depth <= (kind.depth ?? LIMIT);
  const figures = Object.entries({ groups, steps: result.steps.length, calls, deep: depth });
  const shown = figures.map(([unit, count]) => `${String(count).padStart(3)} ${unit}`).join("  ");
  const verdict = depth <= LIMIT ? "ok" : holds ? `known miss: ${kind.why}` : "FAILS";
  console.log(`plan: ${name.padEnd(18)} ${shown}  (limit ${LIMIT})  ${verdict}`);
  if (!holds) console.log(describeWaves(waves));
  return holds;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) process.exitCode = (await planDepth()) ? 0 : 1;
