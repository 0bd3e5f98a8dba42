// Kills a worker whose lease is fresh, resumes at once, and waits for the next step's call to reach the sandbox.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { calls, report, seconds } from "./report.js";

const LIMIT_MS = 15_000;

const changes = () => calls().filter(({ mutating }) => mutating).length;

/** Starts daytwo, and returns once the sandbox has had that many changing calls. */
async function runUntil(count, ...args) {
  const child = spawn("daytwo", args, { stdio: "ignore", timeout: 4 * LIMIT_MS });
  const ended = once(child, "exit");
  while (changes() < count) {
    assert(child.exitCode === null && !child.signalCode, `daytwo ${args.join(" ")} ended before change ${count}`);
    await setTimeout(10);
  }
  return { child, ended };
}

const apply = await runUntil(1, "apply", "two-steps.json", "--yes");
apply.child.kill("SIGKILL");
await apply.ended;
assert.equal(changes(), 1);

const start = performance.now();
const resume = await runUntil(2, "taskset", "resume");
const tookMs = performance.now() - start;
assert.deepEqual([await resume.ended, changes()], [[0, null], 2]);

report("resume", `${seconds(tookMs)} until the next change (limit ${seconds(LIMIT_MS)})`);
process.exitCode = tookMs <= LIMIT_MS ? 0 : 1;
