// `daytwo --help` against `node -e 0`. The two take turns, so that a busy machine slows both alike.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";

const RUNS = 60;
const LIMIT = 2;
const COMMANDS = { "node -e 0": ["-e", "0"], "daytwo --help": ["dist/daytwo.js", "--help"] };

// Loading extra certificates slows every Node process by the same amount, which would flatter the ratio.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;

const times = Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, []]));
for (let run = 0; run < RUNS; run++) {
  for (const [name, args] of Object.entries(COMMANDS)) {
    const start = performance.now();
    execFileSync(process.execPath, args, { env });
    times[name].push(performance.now() - start);
  }
}

const [node, daytwo] = Object.entries(times).map(([name, all]) => {
  const median = all.sort((a, b) => a - b)[RUNS / 2];
  console.log(`${name.padEnd(14)} ${median.toFixed(1)} ms`);
  return median;
});
console.log(`ratio          ${(daytwo / node).toFixed(2)} (limit ${LIMIT})`);
console.log(`Medians of ${RUNS} runs, Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
process.exitCode = daytwo / node <= LIMIT ? 0 : 1;
