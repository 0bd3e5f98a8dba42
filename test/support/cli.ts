import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { scratch } from "./files.ts";
import { desiredOf } from "./world.ts";

export const BIN = fileURLToPath(new URL("../../dist/daytwo.js", import.meta.url));

/** Starts a program, and gives a promise of how it ended. The process is on the promise, as `child`. */
export function start(program, args, { env = {}, input = undefined, cwd = undefined } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, NO_COLOR: "1", ...env } });
  onTestFinished(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  if (input !== null) child.stdin.end(input);
  const ended = once(child, "close").then(([code]) => ({ code, ...output, json: () => JSON.parse(output.stdout) }));
  return Object.assign(ended, { child, output });
}

/** Runs the built program, as a user would. */
export const daytwo = (args, options = {}) => start(process.execPath, [BIN, ...args], options);

/** A sandbox in real time, and the built program pointed at it. */
export async function shellWith(document, options = {}) {
  const requests = [];
  const sandbox = await startSandbox({
    clusters: [desiredOf(document)],
    updateTimeMs: 100,
    onRequest: (request) => requests.push(request),
    ...options,
  });
  onTestFinished(() => sandbox.close());
  const folder = scratch();
  const env = { AWS_ENDPOINT_URL: sandbox.endpoint, AWS_REGION: "us-west-2", DAYTWO_HOME: folder.path };
  return {
    ...sandbox,
    ...folder,
    env,
    changes: () => requests.filter(({ mutating }) => mutating).map(({ action }) => action),
    daytwo: (...args) => daytwo(args, { env }),
  };
}
