import { expect, test } from "vitest";
import { object } from "../observe/objects.ts";
import { app, budget, node, outlook } from "./clusters.ts";

const NODES = [node("old-1"), node("old-2"), node("other-1")];
const roll = (...objects) => outlook("roll", [NODES, objects]);
const three = app("web", ["old-1", "old-1", "old-2"]);

test.each([
  [{ minAvailable: 2 }, "safe"],
  [{ minAvailable: 3 }, "blocked"],
  [{ minAvailable: "66%" }, "safe"],
  [{ minAvailable: "67%" }, "blocked"],
  [{ maxUnavailable: "1%" }, "safe"],
  [{ maxUnavailable: "0%" }, "blocked"],
  [{ maxUnavailable: 0 }, "blocked"],
  [{}, "blocked"],
  [{ maxUnavailable: 0, selector: undefined }, "safe"],
  [{ maxUnavailable: 0, selector: {} }, "blocked"],
])("three replicas under the budget %j are %s", (spec, verdict) => {
  expect(roll(three, budget("web", spec)).verdict).toBe(verdict);
});

test("a blocked roll names the pod, its node, the budget and the fix", () => {
  const { completes, fates, findings } = roll(app("web", ["old-2"]), budget("web", { minAvailable: 1 }));

  expect({ completes, fates }).toEqual({ completes: "no", fates: { "web-0": "blocks" } });
  expect(findings[0]).toEqual({
    code: "pdb-blocks-eviction",
    severity: "blocker",
    objects: ["shop/web", "shop/web-0", "old-2"],
    message: "shop/web-0 (on old-2): budget shop/web needs 1 of its 1 pod, so EKS would give up after 15 minutes.",
    fix: "Run 2 replicas of shop/web, or set maxUnavailable: 1.",
  });
});

test("every block is found at once, and the pods that the drain never reaches stay", () => {
  const blocking = (name, on) => [app(name, [on]), budget(name, { minAvailable: 1 })];

  const { findings, fates } = roll(...blocking("a", "old-1"), ...blocking("b", "old-2"));

  expect(findings.slice(0, 2).map(({ severity, objects }) => `${severity} ${objects[0]}`)).toEqual([
    "blocker shop/a",
    "blocker shop/b",
  ]);
  expect(fates).toEqual({ "a-0": "blocks", "b-0": "stays" });
});

test("two budgets block a pod, unless it has not started", () => {
  const both = [budget("web", { maxUnavailable: 1 }), budget("all", { selector: {}, maxUnavailable: 1 })];

  expect(roll(three, both).codes).toEqual(["pdb-overlap"]);
  expect(roll(app("web", ["old-1"], { phase: "Pending" }), both).verdict).toBe("safe");
});

test("a pod that is not Ready goes only if the budget is met, or always allows it", () => {
  const crashing = app("web", ["old-1", "old-2"], { unready: [0, 1] });
  const oneOfThree = app("web", ["old-1", "other-1", "other-1"], { unready: [0] });

  expect(roll(crashing, budget("web", { maxUnavailable: 1 })).findings[0].fix).toContain("AlwaysAllow");
  expect(roll(crashing, budget("web", { maxUnavailable: 2 })).verdict).toBe("blocked");
  expect(roll(crashing, budget("web", { maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" })).verdict).toBe(
    "safe",
  );
  expect(roll(oneOfThree, budget("web", { minAvailable: 2 })).verdict).toBe("safe");
  expect(roll(oneOfThree, budget("web", { minAvailable: 3 })).verdict).toBe("blocked");
});

test("a roll that finishes only if the sick pod's node goes first may not finish", () => {
  const made = roll(app("web", ["old-1", "old-2"], { unready: [0] }), budget("web", { minAvailable: 1 }));

  expect(made).toMatchObject({ verdict: "at-risk", completes: "maybe" });
  expect(made.findings[0].message).toMatch(/in \d+ of the 64 drain orders/);
});

test("a budget that allows one now blocks once that one's replacement has no room", () => {
  const objects = (cpu) => [
    node("old-1"),
    node("other-1", { room: { cpu } }),
    app("web", ["old-1", "old-1"], { cpu: "1" }),
  ];
  const remove = (cpu) => outlook("delete", [objects(cpu), budget("web", { maxUnavailable: 1 })]);

  expect(remove("999m")).toMatchObject({ completes: "no", codes: ["pdb-blocks-eviction", "pod-pending"] });
  expect(remove("1")).toMatchObject({ completes: "yes", codes: ["pod-pending"] });
  expect(remove("2").verdict).toBe("safe");
});

test("a percentage counts a Deployment's replicas, not those of its ReplicaSets", () => {
  const deployment = (replicas) =>
    object("apps/v1", "Deployment", "web", {
      metadata: { namespace: "shop", uid: "d" },
      spec: { replicas, selector: { matchLabels: { app: "web" } } },
    });
  const ownerReferences = [{ kind: "Deployment", name: "web", uid: "d", controller: true }];
  const pods = app("web", ["old-1", "old-2"], { owner: { metadata: { ownerReferences } } });

  expect(roll(deployment(2), pods, budget("web", { minAvailable: "50%" })).verdict).toBe("safe");
  expect(roll(deployment(3), pods, budget("web", { minAvailable: "50%" })).verdict).toBe("blocked");
});

test("a budget that needs a scale blocks the pods of a Job, which then have to finish in time", () => {
  const job = app("ci", ["old-1", "old-2"], { kind: "Job" });

  const [finding] = roll(job, budget("ci", { maxUnavailable: 1 })).findings;

  expect(finding.message).toContain("unless the pod finishes in time");
  expect(finding.fix).toContain("Cordon the nodes, wait for shop/ci");
  expect(roll(job, budget("ci", { minAvailable: 1 })).verdict).toBe("safe");
});

test("for a custom owner, the budget's own status says whether it has a scale", () => {
  const pods = app("db", ["old-1", "old-2"], { kind: "Cluster", owner: null });
  const status = { expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1 };
  const conditions = [{ type: "DisruptionAllowed", status: "False", reason: "SyncFailed" }];

  expect(roll(pods, budget("db", { maxUnavailable: 1 }, { status })).codes).toEqual(["owner-not-seen"]);
  expect(roll(pods, budget("db", { maxUnavailable: 1 }, { status: { ...status, conditions } })).verdict).toBe(
    "blocked",
  );
});

test("forcing finishes the change, and the budget that it breaks is still a risk", () => {
  const made = outlook({ kind: "roll", force: true }, [
    NODES,
    app("web", ["old-1"]),
    budget("web", { minAvailable: 1 }),
  ]);

  expect(made).toMatchObject({
    verdict: "at-risk",
    completes: "yes",
    fates: { "web-0": "moves" },
    codes: ["pdb-blocks-eviction"],
  });
});

test.each([
  ["every taint", { tolerations: [{ operator: "Exists" }] }, ["pod-returns"]],
  ["every NoSchedule taint", { tolerations: [{ operator: "Exists", effect: "NoSchedule" }] }, ["pod-returns"]],
  ["every NoExecute taint", { tolerations: [{ operator: "Exists", effect: "NoExecute" }] }, []],
  ["one taint", { tolerations: [{ key: "gpu", operator: "Exists" }] }, []],
  ["every taint, in a DaemonSet", { tolerations: [{ operator: "Exists" }], kind: "DaemonSet" }, []],
])("a pod that tolerates %s gives %j", (_, settings, codes) => {
  expect(roll(app("web", ["old-1"], settings))).toMatchObject({ codes, completes: codes.length > 0 ? "maybe" : "yes" });
});

test("a template that names its node sends the pod back, and then strands it", () => {
  expect(roll(app("web", ["old-1"], { template: { nodeName: "old-1" } })).codes.sort()).toEqual([
    "pod-pending",
    "pod-returns",
  ]);
});

test("a dead node may never come empty, unless only DaemonSets run there", () => {
  const dead = node("old-3", { ready: false });

  expect(roll(dead, app("web", ["old-3"], { unready: [0] }))).toMatchObject({
    completes: "maybe",
    codes: ["node-not-ready"],
  });
  expect(roll(dead, app("logs", ["old-3"], { kind: "DaemonSet" })).verdict).toBe("safe");
});
