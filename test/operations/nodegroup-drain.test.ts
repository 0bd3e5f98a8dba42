import { expect, test } from "vitest";
import { barePod, deployment } from "../sandbox/manifests.ts";
import {
  cordonByHand,
  cordoned,
  count,
  FIVE,
  marked,
  NEXT,
  ONE_AT_A_TIME,
  PRUNE,
  STUCK,
  THREE,
} from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { idsOf, statusesOf, worldOf } from "../support/world.ts";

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
