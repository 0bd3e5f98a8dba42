// `nodegroup list` against the AWS CLI, and how deep it and `nodegroup describe` are.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { budget, deployment } from "../../test/sandbox/manifests.ts";
import { cluster, group } from "../../test/support/files.ts";
import { roundCounter } from "../../test/support/rounds.ts";
import { daytwo, judge, median, QUIET_MS, run, withSandbox } from "./program.ts";

const SCRIPT = fileURLToPath(new URL("list.sh", import.meta.url));
const RUNS = 3;

const SORTS = [
  { instanceType: "m6i.large" },
  { instanceType: "c7g.large" },
  { instanceType: "m5.large", releaseVersion: "1.33.0-20250519" },
  { instanceType: "m6i.large", amiFamily: "Bottlerocket" },
  { instanceType: "m6i.large", version: "1.32" },
];

/** Some groups of several families, minors and ages. */
export const mixedGroups = (count) =>
  Array.from({ length: count }, (_, at) => group(`g${String(at).padStart(2, "0")}`, SORTS[at % SORTS.length]));

export function list() {
  const { hold, measureWithin } = roundCounter();
  return withSandbox([cluster({ managedNodeGroups: mixedGroups(20) })], { hold }, async (sandbox) => {
    const listing = (...flags) => daytwo(["nodegroup", "list", "prod", ...flags], sandbox);
    const { result, depth, calls } = await measureWithin(4, () => listing("-o", "plain"), { quietMs: QUIET_MS });

    const [theirs, ours] = [[], []];
    for (let turn = 0; turn < RUNS; turn++) {
      const { stdout, ms } = await run("bash", [SCRIPT, "prod"], sandbox);
      assert.equal(stdout, result.stdout.replace(/^.*\n/, ""), "The script has to print the same rows.");
      theirs.push(ms);
      for (let again = 0; again < RUNS; again++) ours.push((await listing()).ms);
    }
    const [script, own] = [median(theirs), median(ours)];
    const times = `${(script / own).toFixed(1)} times: ${own.toFixed(0)} ms, and the script ${script.toFixed(0)} ms`;
    return [
      judge("list of 20: calls", String(calls), calls <= 26, "at most 26"),
      judge("list of 20: round trips", String(depth), depth <= 4, "at most 4"),
      judge("list of 20: against the AWS CLI", times, script / own >= 15, "at least 15"),
    ];
  });
}

export async function describe() {
  const held = [];
  for (const [kind, nodes] of [
    ["managedNodeGroups", 3],
    ["managedNodeGroups", 450],
    ["nodeGroups", 100],
  ]) {
    const { hold, measureWithin } = roundCounter();
    const file = cluster({ [kind]: [group("web", { desiredCapacity: nodes, maxSize: nodes })] });
    const workloads = [deployment("api", nodes * 2), budget("api", { maxUnavailable: 1 })];
    const { result, depth, calls } = await withSandbox([file], { hold, workloads }, (sandbox) => {
      const args = ["nodegroup", "describe", "prod", "web", "--show-instances", "--show-workloads", "-o", "json"];
      return measureWithin(5, () => daytwo(args, sandbox), { quietMs: QUIET_MS, kubernetes: true });
    });
    const shown = JSON.parse(result.stdout);
    assert.deepEqual([shown.instances.length, shown.workloads.totalPods], [nodes, nodes * 2]);
    held.push(judge(`describe of ${nodes}: ${shown.kind}`, `${depth} deep, ${calls} calls`, depth <= 5, "at most 5"));
  }
  return held;
}
