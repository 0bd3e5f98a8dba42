// The whole of `daytwo apply`, with its start-up and planning, against the longest chain of the sandbox's own work.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { calls, report, seconds } from "./report.js";

const STEPS = 30;
const LIMIT = 1.1;
const updateMs = Number(process.argv[2]);

/**
 * What the sandbox takes for a step, in update times. A tenth goes on refreshing insights before an upgrade, and on a
 * new role reaching EKS. Latency counts against daytwo.
 */
const WORK = {
  "addon.create": 1,
  "addon.update": 1,
  "cluster.oidc": 0,
  "cluster.upgrade": 1.1,
  "nodegroup.config": 1,
  "nodegroup.create": 1.1,
  "nodegroup.roll": 1,
  "nodegroup.scale": 1,
  "nodegroup.tags": 0,
};

const daytwo = (...args) =>
  JSON.parse(execFileSync("daytwo", [...args, "after.json", "--upgrade-latest", "-o", "json"], { stdio: "pipe" }));

const { steps } = daytwo("plan");
assert.equal(steps.length, STEPS, steps.map(({ id }) => id).join(" "));
// A plan lists no step before one that it comes after.
const ends = {};
for (const { id, operation, after } of steps) {
  assert(operation in WORK, `The time of ${operation} is not known`);
  ends[id] = Math.max(0, ...after.map((earlier) => ends[earlier])) + WORK[operation] * updateMs;
}
const criticalMs = Math.max(...Object.values(ends));
const serialMs = steps.reduce((sum, { operation }) => sum + WORK[operation] * updateMs, 0);

const [start, callsBefore] = [performance.now(), calls().length];
const taskset = daytwo("apply", "--yes");
const tookMs = performance.now() - start;
const made = calls().slice(callsBefore);

assert.equal(taskset.status, "succeeded");
assert.deepEqual(daytwo("plan").steps, []);
assert.equal(
  made.filter(({ action }) => action.startsWith("Update")).length,
  steps.filter(({ operation }) => WORK[operation] > 0 && !operation.endsWith(".create")).length,
  "The critical path takes each step for one update",
);
assert(tookMs >= criticalMs, "The apply was quicker than the critical path, so that is overstated");

report("apply", `${seconds(tookMs)} for ${STEPS} steps and ${made.length} calls`);
report("critical path", `${seconds(criticalMs)} (one step at a time, ${seconds(serialMs)})`);
report("ratio", `${(tookMs / criticalMs).toFixed(3)} (limit ${LIMIT})`);
process.exitCode = tookMs <= LIMIT * criticalMs ? 0 : 1;
