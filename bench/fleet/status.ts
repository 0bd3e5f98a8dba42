// `status` of 200 clusters, against what its calls must take at the least.
import assert from "node:assert/strict";
import { CALLS_AT_ONCE } from "../../src/aws/calls.ts";
import { cluster } from "../../test/support/files.ts";
import { mixedGroups } from "./groups.ts";
import { daytwo, judge, LATENCY_MS, median, withSandbox } from "./program.ts";

const [CLUSTERS, GROUPS, RUNS] = [200, 5, 5];
const LIMIT = 1.5;
/** Calls a second, for each service. */
const RATE = 100;

// All in one region, so that one cap holds for all of the calls.
const FILES = Array.from({ length: CLUSTERS }, (_, at) =>
  cluster({ metadata: { name: `c${at}` }, managedNodeGroups: mixedGroups(GROUPS) }),
);

/** The sandbox runs in this process, which does nothing else meanwhile. */
function trials(options, count) {
  let calls = 0;
  return withSandbox(FILES, { ...options, onRequest: () => calls++ }, async (sandbox) => {
    const all = [];
    while (all.length < count) {
      const [before, cpu] = [calls, process.cpuUsage()];
      const { stdout, ms } = await daytwo(["status", "-o", "json"], sandbox);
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

export async function status() {
  const all = await trials({}, RUNS);
  const [ms, calls, cpuMs] = ["ms", "calls", "cpuMs"].map((figure) => median(all.map((each) => each[figure])));
  const waitingMs = (calls * LATENCY_MS) / CALLS_AT_ONCE;
  const ratio = ms / Math.max(waitingMs, cpuMs);
  const holds = judge(
    `status of ${CLUSTERS}`,
    `${ratio.toFixed(2)} times the floor: ${ms.toFixed(0)} ms`,
    ratio <= LIMIT,
    `at most ${LIMIT}`,
  );
  console.log(
    `  ${calls} calls, ${CALLS_AT_ONCE} at a time, take ${waitingMs.toFixed(0)} ms. The sandbox took ${cpuMs.toFixed(0)} ms of CPU.`,
  );

  const [throttled] = await trials({ rateLimit: RATE }, 1);
  const refused = throttled.calls - calls;
  const figure = `whole in ${(throttled.ms / 1000).toFixed(1)} s, with ${refused} calls refused`;
  return [holds, judge(`status at ${RATE} calls a second`, figure, refused > 0, "completes")];
}
