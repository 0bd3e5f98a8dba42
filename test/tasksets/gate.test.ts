import { join } from "node:path";
import { expect, test } from "vitest";
import { load } from "../../src/engine/files.ts";
import { refreshed } from "../../src/engine/plan.ts";
import { openPlan, savePlan } from "../../src/engine/saved-plan.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { barePod, budget, deployment, NEVER_READY } from "../sandbox/manifests.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { statusesOf, worldOf } from "../support/world.ts";

const ROLL = withWeb({ version: "1.33" });
const lagging = (...workloads) => worldOf(withWeb({ version: "1.32" }), { workloads });
const BUDGETS = "/apis/policy/v1/namespaces/shop/poddisruptionbudgets";

test("a blocked forecast stops an apply before its first change", async () => {
  const world = await lagging(deployment("mesh", 1), budget("mesh", { minAvailable: 1 }));

  await expect(world.apply(withWeb({ version: "1.33", tags: { team: "a" } }))).rejects.toThrow(
    "--accept pdb-blocks-eviction:shop/mesh",
  );

  expect(world.changes()).toEqual([]);
});

test("a waiver covers only its own workload, and the taskset records it with the forecast and the outcome", async () => {
  const world = await lagging(barePod("debug"), barePod("other"), deployment("api", 2));
  await expect(world.apply(ROLL, { accept: ["pod-has-no-owner:shop/debug"] })).rejects.toThrow("shop/other");

  const { accepted, tasks } = await world.converge(ROLL, { accept: ["all"] });

  expect(accepted).toEqual(["pod-has-no-owner:shop/debug", "pod-has-no-owner:shop/other"]);
  expect(tasks[0].forecast).toMatchObject({ verdict: "at-risk", fates: { lost: 2, moves: 2 } });
  expect(tasks[0].outcome).toMatchObject({ asForecast: true, workloads: [{ workload: "shop/api", ready: 2 }] });
});

test("a roll that EKS gives up on names the pod, while it waits and afterwards", async () => {
  const world = await lagging(deployment("mesh", 1), budget("mesh", { minAvailable: 1 }));
  const details = new Set();

  const { tasks } = await world.apply(ROLL, {
    accept: ["all"],
    onProgress: ({ tasks }) => details.add(tasks[0].detail),
  });

  expect([...details].join()).toMatch(/No disruption is allowed for shop\/mesh-\S+ \(budget mesh\)/);
  expect(tasks[0].error).toMatch(/PodEvictionFailure.*shop\/mesh-/);
});

test("--force-eviction makes EKS force a roll", async () => {
  const world = await lagging(deployment("mesh", 1), budget("mesh", { minAvailable: 1 }));

  expect((await world.converge(ROLL, { accept: ["all"], forceEviction: true })).status).toBe("succeeded");
});

test.each(["list pods", "list poddisruptionbudgets"])(
  "if it may not %s, a roll is unknown and stops, but new labels do not",
  async (action) => {
    const world = await lagging(deployment("api", 2));
    world.inject({ action, kind: "deny" });

    expect(await world.plan(ROLL)).toMatchObject({ verdict: "unknown", findings: [{ code: "workloads-not-read" }] });
    await expect(world.apply(ROLL)).rejects.toThrow("--accept workloads-not-read");
    await world.converge(withWeb({ labels: { tier: "web" } }));
    await world.converge(ROLL, { accept: ["workloads-not-read"] });
  },
);

test("a finding that turns up after the plan pauses the taskset before the roll, whatever `all` waived", async () => {
  const world = await lagging(deployment("mesh", 1), barePod("debug"));
  const id = await world.submit(ROLL, { accept: ["all"] });
  await world.kube.send("POST", BUDGETS, budget("mesh", { minAvailable: 1 }));

  const paused = await runTaskset(world.context, id);

  expect(paused).toMatchObject({ status: "paused", findings: [{ code: "pdb-blocks-eviction" }] });
  expect(world.changes()).not.toContain("UpdateNodegroupVersion");
  await world.kube.send("DELETE", `${BUDGETS}/mesh`);
  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
});

test("a pod that fares worse pauses the taskset before the next group, until that is accepted", async () => {
  const at = (version) => cluster({ managedNodeGroups: [group("a", { version }), group("b", { version })] });
  const world = await worldOf(at("1.32"), { workloads: [deployment("api", 4)] });
  const id = await world.submit(at("1.33"));
  const stop = new AbortController();
  world.onRequest(({ action }) => action === "UpdateNodegroupVersion" && stop.abort());
  world.inject({ action: "UpdateNodegroupVersion", kind: "lose-reply", times: 1 });
  await runTaskset(world.context, id, { signal: stop.signal });
  const [{ metadata }] = (await world.kube.get("/apis/apps/v1/namespaces/shop/replicasets")).items;
  const broken = { spec: { template: { metadata: { annotations: NEVER_READY } } } };
  for (const path of ["deployments/api", `replicasets/${metadata.name}`]) {
    await world.kube.send("PATCH", `/apis/apps/v1/namespaces/shop/${path}`, broken, "application/merge-patch+json");
  }

  const hurrying = { onProgress: () => world.pass(20_000) };
  const paused = await runTaskset(world.context, id, hurrying);

  expect(statusesOf(paused)).toEqual({ "nodegroup.roll:a": "paused", "nodegroup.roll:b": "pending" });
  expect(paused.findings).toMatchObject([
    { code: "pod-fared-worse", message: expect.stringContaining("Not Ready: shop/api-") },
  ]);
  expect(paused.tasks[0].outcome.asForecast).toBe(false);
  expect((await runTaskset(world.context, id, hurrying)).status).toBe("paused");
  expect((await runTaskset(world.context, id, { accept: ["all"] })).status).toBe("succeeded");
});

test("a saved plan is forecast again when it is applied", async () => {
  const world = await lagging(deployment("mesh", 1));
  const path = join(world.home, "plan.json");
  await savePlan(world.context, await world.plan(ROLL), path);
  await world.kube.send("POST", BUDGETS, budget("mesh", { minAvailable: 1 }));

  const saved = await openPlan(world.context, (await load([path]))[0]);

  expect([saved.verdict, (await refreshed(world.context, saved)).verdict]).toEqual(["safe", "blocked"]);
});

test("a plan that touches no pod does not ask Kubernetes, but does ask whether AWS has room", async () => {
  const world = await worldOf(withWeb(), { limits: { vcpuQuota: 6 } });

  expect((await world.plan(withWeb({ desiredCapacity: 3 }))).verdict).toBe("safe");
  expect((await world.plan(withWeb({ desiredCapacity: 4 }))).verdict).toBe("blocked");
  expect(world.requests.filter(({ service }) => service === "kubernetes")).toEqual([]);
});

test("a roll that was paused before EKS had it is forecast again", async () => {
  const world = await lagging(deployment("mesh", 1));
  world.inject({ action: "UpdateNodegroupVersion", kind: "expired-token", times: 1 });
  const { id, status } = await world.apply(ROLL);
  await world.kube.send("POST", BUDGETS, budget("mesh", { minAvailable: 1 }));

  const resumed = await runTaskset(world.context, id);

  expect([status, resumed]).toMatchObject([
    "paused",
    { status: "paused", findings: [{ code: "pdb-blocks-eviction" }] },
  ]);
});
