// `status` of 200 clusters, against what its calls must take at the least.
import assert from "node:assert/strict";
import { CALLS_AT_ONCE } from "../../src/aws/calls.ts";
import { cluster } from "../../test/support/files.ts";
import { mixedGroups } from "./groups.ts";
import { daytwo, judge, LATENCY_MS, median, withSandbox } from "./program.ts";

const [CLUSTERS, GROUPS, RUNS] = [200, 5, 5];
const LIMIT = 1.5;
/** Leaves the processor time to spare, and so tells a slow one from calls that are badly scheduled. */
const LOW_CAP = 16;
/** Calls a second, for each service. */
const RATE = 100;

// All in one region, so that one cap holds for all of the calls.
const FILES = Array.from({ length: CLUSTERS }, (_, at) =>
  cluster({ metadata: { name: `c${at}` }, managedNodeGroups: mixedGroups(GROUPS) }),
);

/** The sandbox runs in this process, which does nothing else meanwhile. */
function trials(options, count, flags = []) {
  let calls = 0;
  return withSandbox(FILES, { ...options, onRequest: () => calls++ }, async (sandbox) => {
    const all = [];
    while (all.length < count) {
      const [before, cpu] = [calls, process.cpuUsage()];
      const { stdout, ms } = await daytwo(["status", "-o", "json", ...flags], sandbox);
      const { user, system } = process.cpuUsage(cpu);
      const whole = JSON.parse(stdout).clusters.filter(
        ({ staleAmi }) => staleAmi.total === GROUPS && staleAmi.behind === 1,
      );
      assert.equal(whole.length, CLUSTERS);
      all.push({ ms, calls: calls - before, cpuMs: (user + system) / 1000 });
    }
    return all;
  });
}

async function againstFloor(atOnce, count, flags) {
  const all = await trials({}, count, flags);
  const [ms, calls, cpuMs] = ["ms", "calls", "cpuMs"].map((figure) => median(all.map((each) => each[figure])));
  const waitingMs = (calls * LATENCY_MS) / atOnce;
  const ratio = ms / Math.max(waitingMs, cpuMs);
  const figure = `${ratio.toFixed(2)} times the floor: ${ms.toFixed(0)} ms`;
  const holds = judge(`status of ${CLUSTERS}, ${atOnce} at a time`, figure, ratio <= LIMIT, `at most ${LIMIT}`);
  console.log(`  ${calls} calls take ${waitingMs.toFixed(0)} ms. The sandbox took ${cpuMs.toFixed(0)} ms of CPU.`);
  return { holds, calls };
}

export async function status() {
  const { holds, calls } = await againstFloor(CALLS_AT_ONCE, RUNS);
  const unhurried = await againstFloor(LOW_CAP, 1, ["--max-concurrency", String(LOW_CAP)]);

  const [throttled] = await trials({ rateLimit: RATE }, 1);
  const refused = throttled.calls - calls;
  const figure = `whole in ${(throttled.ms / 1000).toFixed(1)} s, with ${refused} calls refused`;
  return [holds, unhurried.holds, judge(`status at ${RATE} calls a second`, figure, refused > 0, "completes")];
}
