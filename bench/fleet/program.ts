import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { readOne } from "../../src/engine/files.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { yamlOf } from "../../test/support/files.ts";

export const LATENCY_MS = 50;
/** Longer than the program thinks between two calls of one wave. */
export const QUIET_MS = 130;

const BIN = fileURLToPath(new URL("../../dist/daytwo.js", import.meta.url));

/** Runs a program against a sandbox, with nothing of this machine's own settings. Gives its output and its time. */
export function run(program, args, { endpoint }, cwd = tmpdir()) {
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: "us-west-2",
    AWS_DEFAULT_REGION: "us-west-2",
    AWS_ACCESS_KEY_ID: "sandbox",
    AWS_SECRET_ACCESS_KEY: "sandbox",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const began = performance.now();
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 28 }, (error, stdout) =>
      error
        ? reject(new Error(`${error.message}${stdout.slice(0, 2000)}`))
        : resolve({ stdout, ms: performance.now() - began }),
    );
  });
}

export const daytwo = (args, sandbox, cwd = undefined) => run(process.execPath, [BIN, ...args], sandbox, cwd);

export async function withSandbox(files, options, use) {
  const clusters = files.map((file) => readOne([{ name: "cluster.yaml", text: yamlOf(file) }]).desired);
  const sandbox = await startSandbox({ clusters, latencyMs: LATENCY_MS, ...options });
  return use(sandbox).finally(sandbox.close);
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Prints a figure, and says whether it holds. */
export function judge(name, figure, holds, limit) {
  console.log(`${name.padEnd(34)} ${figure.padEnd(44)} ${limit.padEnd(12)} ${holds ? "ok" : "MISSED"}`);
  return holds;
}
