// Plays seeds of the simulation in test/simulation on every core. docs/durability.md has the method.
import { fork } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "tsdown";

const { values: flags } = parseArgs({
  options: {
    seeds: { type: "string", default: "200" },
    from: { type: "string", default: "1" },
    seed: { type: "string" },
    cores: { type: "string", default: String(availableParallelism()) },
  },
});
if (!Object.values(flags).every((value) => /^[1-9]\d*$/.test(value))) {
  console.error("Give --seeds, --from, --seed and --cores as whole numbers above zero.");
  process.exit(1);
}
const traced = flags.seed !== undefined;
const seeds = traced ? [Number(flags.seed)] : Array.from({ length: flags.seeds }, (_, n) => Number(flags.from) + n);
const results = [];

function report(result) {
  const { seed, trace, failure } = result;
  results.push(result);
  if (traced) console.log(trace.join("\n"));
  if (failure) console.log(`seed ${seed}: ${failure}`);
  if (results.length % 250 === 0) console.error(`${results.length} seeds in ${Math.round(process.uptime())} s`);
}

/** Takes seeds until there are none left. A seed that takes its process down has failed. */
function playOn(player) {
  const child = fork(player, { execArgv: ["--max-semi-space-size=64", "--single-threaded-gc"] });
  let seed;
  const next = () => {
    seed = seeds.shift();
    if (seed === undefined) child.disconnect();
    else child.send({ seed, traced });
  };
  child.on("message", (result) => {
    report(result);
    next();
  });
  next();
  return new Promise((resolve) =>
    child.on("exit", (code, signal) => {
      if (seed === undefined) return resolve();
      report({
        seed,
        failure: `it ended Node with ${signal ?? code}`,
        trace: [],
        happenings: [],
        steps: 0,
        cpuSeconds: 0,
      });
      resolve(playOn(player));
    }),
  );
}

// Bundled, it runs faster. It has to be within reach of libsql, which is native.
const outDir = mkdtempSync("node_modules/.simulation-");
try {
  await build({
    config: false,
    entry: "test/simulation/player.ts",
    outDir,
    deps: { onlyBundle: false },
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
    logLevel: "error",
  });
  const cores = Math.min(Number(flags.cores), seeds.length);
  await Promise.all(Array.from({ length: cores }, () => playOn(join(outDir, "player.mjs"))));
} finally {
  rmSync(outDir, { recursive: true });
}

const counts = new Map();
for (const name of results.flatMap(({ happenings }) => happenings)) counts.set(name, (counts.get(name) ?? 0) + 1);
const total = (field) => results.reduce((sum, result) => sum + result[field], 0);
const failures = results.filter(({ failure }) => failure).length;
if (!traced) {
  console.log("\n Seeds  in which");
  for (const name of [...counts.keys()].sort()) console.log(`${String(counts.get(name)).padStart(6)}  ${name}`);
}
console.log(
  `\nSeeds: ${results.length}. Failures: ${failures}. Steps: ${total("steps")}. ` +
    `CPU: ${(total("cpuSeconds") / results.length).toFixed(2)} s a seed.`,
);
if (failures > 0 && !traced) console.log("Replay one with `npm run bench:simulation -- --seed N`.");
process.exitCode = failures > 0 ? 1 : 0;
