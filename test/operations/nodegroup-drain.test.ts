import { expect, onTestFinished, test, vi } from "vitest";
import { refreshed } from "../../src/engine/plan.ts";
import { cancelTaskset, runTaskset } from "../../src/engine/tasksets.ts";
import { barePod, budget, daemonSet, deployment } from "../sandbox/manifests.ts";
import { cluster, group, scratch, withWeb } from "../support/files.ts";
import { idsOf, statusesOf, worldOf } from "../support/world.ts";

const ON_WEB = {
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: "eks.amazonaws.com/nodegroup", operator: "In", values: ["web", "next"] }] },
        ],
      },
    },
  },
};
const ONE_AT_A_TIME = [deployment("api", 4, ON_WEB), budget("api", { maxUnavailable: 1 }), daemonSet("logs")];
const STUCK = [deployment("mesh", 1), budget("mesh", { minAvailable: 1 })];
const NEXT = cluster({ managedNodeGroups: [group("next")] });
const PRUNE = { prune: true };
const FIVE = withWeb({ desiredCapacity: 5, minSize: 5, maxSize: 5 });
const THREE = withWeb({ desiredCapacity: 3, minSize: 1, maxSize: 3 });

const cordoned = async (world) =>
  (await world.kube.nodes()).filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
const marked = async (world) =>
  (await world.kube.nodes()).filter(({ metadata }) => JSON.stringify(metadata).includes("daytwo.io/drain"));
const count = (world, action) => world.changes().filter((each) => each === action).length;
const cordonByHand = (world, name) =>
  world.kube.send("PATCH", `/api/v1/nodes/${name}`, { spec: { unschedulable: true } }, "application/merge-patch+json");

test("a scale-down removes exactly the nodes that it has emptied", async () => {
  const world = await worldOf(FIVE, { workloads: ONE_AT_A_TIME });
  const before = (await world.kube.nodes()).map(({ metadata }) => metadata.name);

  const { tasks } = await world.converge(THREE);

  const after = (await world.kube.nodes()).map(({ metadata }) => metadata.name);
  expect(before.filter((name) => !after.includes(name)).sort()).toEqual(tasks[0].forecast.nodes.toSorted());
  expect(after).toHaveLength(3);
  expect((await world.group("web")).scalingConfig).toEqual({ desiredSize: 3, minSize: 1, maxSize: 3 });
  expect(await world.kube.phases("api")).toEqual(Array(4).fill("Running"));
  expect([await cordoned(world), await marked(world)]).toEqual([[], []]);
});

test("a node that someone has drained by hand is the one that goes", async () => {
  const world = await worldOf(FIVE, { workloads: ONE_AT_A_TIME });
  const { name } = (await world.kube.nodes()).at(-1).metadata;
  await cordonByHand(world, name);

  const { tasks } = await world.converge(withWeb({ desiredCapacity: 4, maxSize: 5 }));

  expect(tasks[0].forecast.nodes).toEqual([name]);
  expect(await cordoned(world)).toEqual([]);
});

test("a group is deleted only with --prune, after the new one is there and its pods have moved", async () => {
  const world = await worldOf(withWeb(), { workloads: ONE_AT_A_TIME });
  expect(idsOf(await world.plan(NEXT))).toEqual(["nodegroup.create:next"]);

  const { tasks } = await world.converge(NEXT, PRUNE);

  expect(tasks.map(({ id }) => id)).toEqual(["nodegroup.create:next", "nodegroup.drain:web", "nodegroup.delete:web"]);
  expect(world.changes().lastIndexOf("create pods/eviction")).toBeLessThan(world.changes().indexOf("DeleteStack"));
  expect(tasks[1].outcome).toMatchObject({
    asForecast: true,
    workloads: [{ workload: "shop/api", expected: 4, ready: 4 }],
  });
  expect((await world.eks.listNodegroups({ clusterName: "prod" })).nodegroups).toEqual(["next"]);
  expect((await world.kube.get("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases")).items).toEqual([]);
});

test("a drain that is blocked names the pod while it waits, then uncordons and removes nothing", async () => {
  const world = await worldOf(withWeb(), { workloads: STUCK });
  const theirs = (await world.kube.nodes())[0].metadata.name;
  await cordonByHand(world, theirs);
  const details = new Set();

  const taskset = await world.apply(NEXT, {
    ...PRUNE,
    accept: ["all"],
    drainTimeout: 20_000,
    onProgress: ({ tasks }) => details.add(tasks[1].detail),
  });

  expect([...details].join()).toMatch(
    /node \d of 2: shop\/mesh-\S+ on ip-\S+ cannot be evicted\. The disruption budget mesh needs 1/,
  );
  expect(statusesOf(taskset)).toMatchObject({ "nodegroup.drain:web": "failed", "nodegroup.delete:web": "skipped" });
  expect(taskset.tasks[1].error).toMatch(/shop\/mesh-.*No node was removed/);
  expect((await world.group("web")).scalingConfig.desiredSize).toBe(2);
  expect([await cordoned(world), await marked(world)]).toEqual([[theirs], []]);
});

test("accepting a finding overrides no budget, and --force-eviction does", async () => {
  const world = await worldOf(withWeb(), { workloads: STUCK });
  await expect(world.apply(NEXT, { ...PRUNE, forceEviction: true })).rejects.toThrow(
    "--accept pdb-blocks-eviction:shop/mesh",
  );
  const start = world.clock.now();

  await world.converge(NEXT, { ...PRUNE, forceEviction: true, accept: ["pdb-blocks-eviction:shop/mesh"] });

  expect(count(world, "delete pods")).toBe(1);
  expect(world.clock.now() - start).toBeLessThan(60_000);
  expect(await world.kube.phases("mesh")).toEqual(["Running"]);
});

test("--force-eviction waits for a budget that is only recovering", async () => {
  const world = await worldOf(withWeb(), { workloads: ONE_AT_A_TIME });

  await world.converge(NEXT, { ...PRUNE, forceEviction: true });

  expect(count(world, "delete pods")).toBe(0);
});

test("a pod that tolerates the cordon does not keep a drain going for ever", async () => {
  const clinging = deployment("agent", 1, {
    tolerations: [{ operator: "Exists" }],
    nodeSelector: { "eks.amazonaws.com/nodegroup": "web" },
  });
  const world = await worldOf(withWeb(), { workloads: [clinging] });

  await world.converge(NEXT, { ...PRUNE, accept: ["all"] });

  expect(count(world, "create pods/eviction")).toBeLessThan(10);
});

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

test.each([
  ["create leases", 1],
  ["patch nodes", 1],
  ["patch nodes", 2],
  ["create pods/eviction", 1],
  ["UpdateNodegroupConfig", 1],
  ["TerminateInstanceInAutoScalingGroup", 1],
  ["TerminateInstanceInAutoScalingGroup", 2],
  ["UpdateNodegroupConfig", 2],
])(
  "a scale-down whose worker dies at %s (call %i) ends with the right nodes, and none cordoned",
  async (action, nth) => {
    const world = await worldOf(FIVE, { workloads: [deployment("api", 10), budget("api", { maxUnavailable: 1 })] });
    const death = new AbortController();
    world.onRequest((request) => {
      if (request.action !== action || count(world, action) !== nth) return;
      world.inject({ action, kind: "lose-reply", times: 1 });
      death.abort();
    });
    const { id, status } = await world.apply(THREE, { signal: death.signal });

    const resumed = await runTaskset(world.newContext(), id);

    expect([status, resumed.status]).toEqual(["running", "succeeded"]);
    expect(count(world, "TerminateInstanceInAutoScalingGroup")).toBe(2);
    expect([(await world.kube.nodes()).length, await cordoned(world)]).toEqual([3, []]);
  },
);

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

test("a running Cluster Autoscaler keeps a group from being shrunk to the file's size", async () => {
  const scaler = deployment("scaler", 1, {
    containers: [{ name: "main", image: "registry.invalid/cluster-autoscaler:v1" }],
  });
  const file = withWeb({ desiredCapacity: 3, maxSize: 20 });
  const world = await worldOf(file, { workloads: [scaler] });
  await world.autoscale("web", 12);

  expect((await world.plan(file)).steps).toEqual([]);
  await world.converge(withWeb({ desiredCapacity: 3, maxSize: 10 }));

  expect((await world.group("web")).scalingConfig).toMatchObject({ desiredSize: 10, maxSize: 10 });
});

test("an empty group is deleted without Kubernetes, and --no-wait is refused for a drain", async () => {
  const world = await worldOf(
    cluster({ managedNodeGroups: [group("next"), group("idle", { desiredCapacity: 0, minSize: 0 })] }),
    { workloads: [barePod("debug")] },
  );
  await expect(world.apply(cluster(), { ...PRUNE, detach: true, accept: ["all"] })).rejects.toThrow("--no-wait");
  world.inject({ action: "list nodes", kind: "deny" });

  expect(statusesOf(await world.converge(NEXT, PRUNE))).toEqual({ "nodegroup.delete:idle": "succeeded" });
});

test("a group that is pruned goes before an upgrade, and is not rolled first", async () => {
  const world = await worldOf(
    cluster({ version: "1.32", managedNodeGroups: [group("web", { version: "1.31" }), group("next")] }),
  );

  const made = await world.plan(cluster({ version: "1.33", managedNodeGroups: [group("next")] }), PRUNE);

  expect(idsOf(made)).toEqual(["nodegroup.drain:web", "nodegroup.delete:web", "cluster.upgrade:prod"]);
});

/** Runs an apply until a task has succeeded, and leaves it there. */
async function applyUntil(world, file, options, id) {
  const stop = new AbortController();
  const onProgress = (taskset) => statusesOf(taskset)[id] === "succeeded" && stop.abort();
  return (await world.apply(file, { ...options, signal: stop.signal, onProgress })).id;
}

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
