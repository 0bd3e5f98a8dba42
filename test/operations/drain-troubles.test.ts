import { expect, onTestFinished, test, vi } from "vitest";
import { refreshed } from "../../src/engine/plan.ts";
import { cancelTaskset, runTaskset } from "../../src/engine/tasksets.ts";
import { barePod, deployment } from "../sandbox/manifests.ts";
import {
  applyUntil,
  cordonByHand,
  cordoned,
  count,
  marked,
  NEXT,
  ONE_AT_A_TIME,
  PRUNE,
  STUCK,
} from "../support/draining.ts";
import { cluster, group, scratch, withWeb } from "../support/files.ts";
import { statusesOf, worldOf } from "../support/world.ts";

// Crashes, refusals, and a cluster that changes under a drain.

test("cancelling a drain lifts its cordons", async () => {
  const world = await worldOf(withWeb(), { workloads: STUCK });
  const stop = new AbortController();
  const onProgress = ({ tasks }) => tasks[1].detail?.includes("cannot be evicted") && stop.abort();
  const { id } = await world.apply(NEXT, { ...PRUNE, accept: ["all"], signal: stop.signal, onProgress });
  expect(await cordoned(world)).toHaveLength(2);

  await cancelTaskset(world.context, id);

  expect([await cordoned(world), await marked(world)]).toEqual([[], []]);
});

test("a deletion that AWS refuses gives the emptied nodes back", async () => {
  const world = await worldOf(withWeb(), { workloads: ONE_AT_A_TIME });
  world.inject({ action: "DeleteStack", kind: "deny" });

  const taskset = await world.apply(NEXT, PRUNE);

  expect(statusesOf(taskset)).toMatchObject({ "nodegroup.drain:web": "succeeded", "nodegroup.delete:web": "failed" });
  expect(await cordoned(world)).toEqual([]);
});

test("without the right to evict, a drain fails at once and uncordons", async () => {
  const world = await worldOf(withWeb(), { workloads: ONE_AT_A_TIME });
  world.inject({ action: "create pods/eviction", kind: "deny" });

  const { tasks } = await world.apply(NEXT, PRUNE);

  expect(tasks[1].error).toContain("does not let you create pods/eviction");
  expect(await cordoned(world)).toEqual([]);
});

test("a second machine waits for the first one's drain, and takes over once that has died", async () => {
  const world = await worldOf(cluster({ managedNodeGroups: [group("web"), group("next")] }), {
    workloads: ONE_AT_A_TIME,
  });
  const stop = new AbortController();
  world.onRequest(({ action }) => action === "create pods/eviction" && stop.abort());
  const first = await world.apply(NEXT, { ...PRUNE, signal: stop.signal });
  const details = new Set();

  const second = await world.apply(
    NEXT,
    { ...PRUNE, onProgress: ({ tasks }) => details.add(tasks[0].detail) },
    world.newContext({ home: scratch().path }),
  );

  expect([...details].join()).toContain(`the taskset ${first.id} of another machine is draining`);
  expect(second.status).toBe("succeeded");
});

test("a group that grows between the drain and the removal loses no busy node", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 3, maxSize: 9 }), { workloads: ONE_AT_A_TIME });
  const stop = new AbortController();
  const onProgress = ({ tasks }) => tasks[0].status === "succeeded" && stop.abort();
  const { id } = await world.apply(withWeb({ maxSize: 9 }), { signal: stop.signal, onProgress });
  await world.autoscale("web", 6);

  const { tasks } = await runTaskset(world.context, id);

  expect(tasks[1].error).toContain("has grown to 6 nodes");
  expect([(await world.kube.nodes()).length, await cordoned(world)]).toEqual([6, []]);
});

test("a pod that comes to a drained node is not evicted without a forecast", async () => {
  const world = await worldOf(withWeb());
  const id = await applyUntil(world, NEXT, PRUNE, "nodegroup.drain:web");
  await world.kube.send("POST", "/api/v1/namespaces/default/pods", {
    ...barePod("late", { nodeName: (await cordoned(world))[0] }),
    metadata: { name: "late" },
  });

  const { tasks } = await runTaskset(world.context, id);

  expect(tasks[2].error).toMatch(/Pods have come since the plan or the drain: default\/late/);
  expect([count(world, "create pods/eviction"), count(world, "DeleteStack"), await cordoned(world)]).toEqual([
    0,
    0,
    [],
  ]);
});

test("a group that was made anew under the same name is left alone", async () => {
  const world = await worldOf(withWeb());
  const id = await applyUntil(world, NEXT, PRUNE, "nodegroup.drain:web");
  const { nodeRole, subnets } = await world.group("web");
  const names = { clusterName: "prod", nodegroupName: "web" };
  await world.eks.deleteNodegroup(names);
  world.pass(60_000);
  await world.eks.createNodegroup({ ...names, nodeRole, subnets });
  world.pass(60_000);

  const { tasks } = await runTaskset(world.context, id);

  expect([tasks[2].error, (await world.group("web")).status]).toEqual([expect.stringContaining("made anew"), "ACTIVE"]);
});

test("a drain stops after the first node whose pods find no room, and does not take the rest", async () => {
  const world = await worldOf(cluster({ managedNodeGroups: [group("web"), group("next")] }), {
    workloads: [deployment("api", 8)],
  });
  const stop = new AbortController();
  const onProgress = ({ tasks }) => tasks[0].forecast && stop.abort();
  world.inject({ action: "patch nodes", kind: "server-error", times: 1 });
  const { id } = await world.apply(NEXT, { ...PRUNE, signal: stop.signal, onProgress });
  for (const { metadata } of await world.kube.nodes()) {
    if (metadata.labels["eks.amazonaws.com/nodegroup"] === "next") await cordonByHand(world, metadata.name);
  }

  const paused = await runTaskset(world.context, id, { onProgress: () => world.pass(10_000) });

  expect(paused).toMatchObject({ status: "paused", findings: [{ code: "pod-fared-worse" }] });
  expect((await world.kube.phases("api")).filter((phase) => phase === "Running")).toHaveLength(6);
});

test("a drain that was abandoned is forecast again, and gets its whole timeout again", async () => {
  const world = await worldOf(withWeb(), { workloads: STUCK });
  const stop = new AbortController();
  const onProgress = ({ tasks }) => tasks[1].detail?.includes("cannot be evicted") && stop.abort();
  const { id } = await world.apply(NEXT, {
    ...PRUNE,
    accept: ["all"],
    drainTimeout: 20_000,
    signal: stop.signal,
    onProgress,
  });
  await world.kube.send(
    "POST",
    "/api/v1/namespaces/shop/pods",
    barePod("late", { nodeName: (await cordoned(world))[0] }),
  );
  world.pass(3_600_000);

  expect(await runTaskset(world.context, id)).toMatchObject({
    status: "paused",
    findings: [{ code: "pod-has-no-owner" }],
  });
  const start = world.clock.now();
  expect((await runTaskset(world.context, id, { accept: ["all"] })).status).toBe("failed");
  expect(world.clock.now() - start).toBeGreaterThan(20_000);
});

test("a drain waits for a roll of its group, and leaves the surge alone", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 3, version: "1.32" }), {
    workloads: ONE_AT_A_TIME,
    updateTimeMs: 10_000,
  });
  const id = await world.submit(withWeb());
  await world.eks.updateNodegroupVersion({ clusterName: "prod", nodegroupName: "web" });
  world.pass(2000);

  const { status, tasks } = await runTaskset(world.context, id);

  expect([status, tasks[0].forecast.nodes.length, (await world.kube.nodes()).length]).toEqual(["succeeded", 1, 2]);
});

test("a scale-down drains no more nodes than its plan showed", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 3, maxSize: 9 }));
  const made = await world.plan(withWeb({ maxSize: 9 }));
  const id = await world.submit(withWeb({ maxSize: 9 }));
  await world.autoscale("web", 8);

  await expect(refreshed(world.context, made)).rejects.toThrow("out of date");
  expect((await runTaskset(world.context, id)).tasks[0].error).toContain("has grown to 8 nodes");
});

test("a group that is short of its size is shrunk all the same, though a reply is lost", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 3, maxSize: 9 }), { limits: { vcpuQuota: 6 } });
  await world.autoscale("web", 5);
  world.inject({ action: "TerminateInstanceInAutoScalingGroup", kind: "lose-reply", times: 1 });
  vi.stubEnv("AWS_MAX_ATTEMPTS", "2");
  onTestFinished(() => vi.unstubAllEnvs());

  await world.converge(withWeb({ desiredCapacity: 1, maxSize: 9 }));

  expect([(await world.kube.nodes()).length, await cordoned(world)]).toEqual([1, []]);
});

test("cordons that could not be lifted are named, and cancel lifts them later", async () => {
  const world = await worldOf(withWeb(), { workloads: STUCK });
  let allow;
  world.onRequest(({ action }) => {
    if (action === "create pods/eviction") allow ??= world.inject({ action: "patch nodes", kind: "deny" });
  });
  const { id, tasks } = await world.apply(NEXT, { ...PRUNE, accept: ["all"], drainTimeout: 2000 });
  expect(tasks[1].error).toContain(`daytwo taskset cancel ${id}`);
  allow();

  await cancelTaskset(world.context, id);

  expect(await cordoned(world)).toEqual([]);
});

test("a drain waits for the new group's nodes to take pods, and does not pause for want of room", async () => {
  const world = await worldOf(withWeb(), { workloads: [deployment("api", 2)] });
  const id = await applyUntil(world, NEXT, PRUNE, "nodegroup.create:next");
  const joining = (await world.kube.nodes()).filter(
    ({ metadata }) => metadata.labels["eks.amazonaws.com/nodegroup"] === "next",
  );
  const taint = (taints) =>
    Promise.all(
      joining.map(({ metadata }) =>
        world.kube.send(
          "PATCH",
          `/api/v1/nodes/${metadata.name}`,
          { spec: { taints } },
          "application/merge-patch+json",
        ),
      ),
    );
  await taint([{ key: "node.kubernetes.io/not-ready", effect: "NoSchedule" }]);
  const stop = new AbortController();

  const { tasks } = await runTaskset(world.context, id, { signal: stop.signal, onProgress: () => stop.abort() });
  await taint([]);

  expect(tasks[1]).toMatchObject({ status: "running", detail: "waiting for new nodes to take pods" });
  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
});
