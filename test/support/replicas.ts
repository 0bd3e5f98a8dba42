import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

// Real `daytwo serve` processes, for the tests and the benchmark.

const BIN = fileURLToPath(new URL("../../dist/daytwo.js", import.meta.url));

/** All of a replica's environment, so that nothing of this machine's own reaches it. */
export const environmentOf = (sandbox, home, databaseUrl = "") => ({
  PATH: process.env.PATH,
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  AWS_ENDPOINT_URL: sandbox.endpoint,
  AWS_REGION: "us-west-2",
  DAYTWO_HOME: home,
  DAYTWO_DATABASE_URL: databaseUrl,
  DAYTWO_KEY: "a key that every replica is given",
  DAYTWO_RATE_LIMIT: "1000000",
});

export async function adminToken(env) {
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, "token", "create", "--role", "admin"], { env });
  return stdout.trim();
}

/** Gives the replica once it serves. `log` has its warnings and errors, and `ended` gives its exit code. */
export async function startReplica(env, nodeFlags = []) {
  const child = spawn(process.execPath, [...nodeFlags, BIN, "serve", "--port", "0", "--log-level", "warn"], { env });
  const abandon = () => child.kill("SIGKILL");
  process.once("exit", abandon);
  const log = [];
  createInterface(child.stderr).on("line", (line) => log.push(line));
  const ended = once(child, "close").then(([code]) => {
    process.off("exit", abandon);
    return code;
  });
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), ended.then(() => [])]);
  if (!line) throw new Error(`daytwo serve has ended with ${child.exitCode}: ${log.join("\n")}`);
  const signal = (name) => child.kill(name);
  return {
    url: /http\S+/.exec(line)[0],
    pid: child.pid,
    log,
    ended,
    signal,
    isAlive: () => child.exitCode === null && !child.signalCode,
  };
}
