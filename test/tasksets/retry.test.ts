import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRequest, readRequest, sealRequest } from "../../src/engine/request.ts";
import { planRetry } from "../../src/engine/retry.ts";
import { cancelTaskset, runTaskset } from "../../src/engine/tasksets.ts";
import { unlessExpected } from "../../src/model/errors.ts";
import { CLUSTER, SELF_MANAGED } from "../crashes/cases.ts";
import { worldBefore } from "../reaping/stalling.ts";
import { deployment } from "../sandbox/manifests.ts";
import { addonMaker, blueprint } from "../support/blueprints.ts";
import { PRUNE } from "../support/draining.ts";
import { cluster, group, rafay, withWeb, yamlOf } from "../support/files.ts";
import { liveUntil } from "../support/mortal.ts";
import { idsOf, statusesOf, worldOf } from "../support/world.ts";

const groups = (...list) => cluster({ managedNodeGroups: list });
const EMPTY = { desiredCapacity: 0, minSize: 0 };

async function failedOn(action, before, after, options = {}) {
  const world = await worldOf(before);
  world.inject({ action, kind: "deny", times: 1 });
  const taskset = await world.apply(after, options);
  expect(taskset.status).toBe("failed");
  return { world, id: taskset.id };
}

test("a retry does what is left, with the same flags and waivers, and repeats nothing", async () => {
  const after = withWeb({ maxSize: 9 }, { version: "1.34" });
  const options = { upgradeNodeGroups: true, accept: ["pod-fared-worse"] };
  const { world, id } = await failedOn("UpdateClusterVersion", withWeb(), after, options);

  expect((await planRetry(world.context, id)).doubt).toBeUndefined();
  const retried = await world.retry(id);

  expect(statusesOf(retried)).toEqual({ "cluster.upgrade:prod": "succeeded", "nodegroup.roll:web": "succeeded" });
  expect(retried).toMatchObject({ retryOf: id, accepted: options.accept, history: [{ action: "retried" }, {}] });
  expect(world.changes().filter((action) => action === "UpdateNodegroupConfig")).toHaveLength(1);
  expect(await planRetry(world.context, retried.id)).toEqual({ former: retried });
});

test("a retry that fails can be retried, and so can the taskset before it", async () => {
  const { world, id } = await failedOn("UpdateNodegroupConfig", withWeb(), withWeb({ maxSize: 9 }));
  world.inject({ action: "UpdateNodegroupConfig", kind: "deny", times: 1 });
  const second = await world.retry(id);

  expect([second.status, (await planRetry(world.context, id)).doubt]).toEqual(["failed", undefined]);
  expect((await world.retry(second.id)).status).toBe("succeeded");
});

test("a retry that would undo a later apply is in doubt", async () => {
  const { world, id } = await failedOn("UpdateNodegroupConfig", withWeb(), withWeb({ maxSize: 9 }));
  const later = await world.converge(withWeb({ maxSize: 12 }));

  expect((await planRetry(world.context, id)).doubt).toContain(later.id);
});

test.each([
  ["a group that has been added since", "late", (_) => {}],
  ["a namesake", "old", (world) => world.eks.deleteNodegroup({ clusterName: "prod", nodegroupName: "old" })],
])("a retry that would prune %s is in doubt", async (_, name, meanwhile) => {
  const { world, id } = await failedOn("DeleteStack", groups(group("web"), group("old", EMPTY)), withWeb(), PRUNE);
  const { nodeRole, subnets } = await world.group("web");
  expect((await planRetry(world.context, id)).doubt).toBeUndefined();
  await meanwhile(world);
  world.pass(60_000);
  await world.eks.createNodegroup({ clusterName: "prod", nodegroupName: name, nodeRole, subnets });
  world.pass(60_000);

  expect((await planRetry(world.context, id)).doubt).toContain(`nodegroup.delete:${name}`);
});

test("a retry that would redo a finished step, which somebody has undone since, is in doubt", async () => {
  const after = withWeb({ maxSize: 9, version: "1.33" });
  const { world, id } = await failedOn("UpdateNodegroupVersion", withWeb({ version: "1.32" }), after);
  expect((await planRetry(world.context, id)).doubt).toBeUndefined();
  await world.eks.updateNodegroupConfig({ clusterName: "prod", nodegroupName: "web", scalingConfig: { maxSize: 20 } });
  world.pass(60_000);

  expect((await planRetry(world.context, id)).doubt).toMatch(/left as nodegroup\.scale:web\.$/);
});

test("a retry that would replace another group is in doubt", async () => {
  const after = groups(group("web", { ...EMPTY, spot: true }), group("api", { ...EMPTY, instanceType: "m5.large" }));
  const before = groups(group("web", EMPTY), group("api", EMPTY));
  const { world, id } = await failedOn("CreateNodegroup", before, after, { allowReplace: true });
  expect((await planRetry(world.context, id)).doubt).toBeUndefined();
  const { nodeRole, subnets } = await world.group("api");
  const api = { clusterName: "prod", nodegroupName: "api" };
  await world.eks.deleteNodegroup(api);
  world.pass(60_000);
  await world.eks.createNodegroup({ ...api, nodeRole, subnets, instanceTypes: ["c5.xlarge"] });
  world.pass(60_000);

  expect((await planRetry(world.context, id)).doubt).toMatch(/nodegroup\.\w+:api/);
});

test("a retry clears away what a failed creation has left, without asking", async () => {
  const world = await worldOf(cluster());
  world.inject({ action: "CreateNodegroup", kind: "fail-update" });

  const { plan, doubt } = await planRetry(world.context, (await world.apply(withWeb())).id);

  expect([idsOf(plan), doubt]).toEqual([["nodegroup.delete:web", "nodegroup.create:web"], undefined]);
});

test.each([
  ["a placement", CLUSTER, 2, "cluster.blueprint:prod"],
  ["a move to Spot", SELF_MANAGED, "create pods/eviction", "nodegroup.roll:own"],
])("a retry carries on %s that was cancelled halfway, without asking", async (name, cases, fatal, step) => {
  const { files, workloads } = cases[name];
  const world = await worldBefore(files(), { workloads });
  const id = await world.submit(world.file);
  let calls = 0;
  const isFatal = ({ kind, action }) => kind === "call" && [++calls, action].includes(fatal);
  await liveUntil(world, isFatal, (context) => runTaskset(context, id));
  // It may say what it leaves for the next apply.
  await cancelTaskset(world.context, id).catch(unlessExpected);

  const { plan, doubt } = await planRetry(world.context, id);

  expect([idsOf(plan), doubt]).toEqual([[step], undefined]);
});

test("an active taskset is not retried, unless it is overdue", async () => {
  const world = await worldOf(withWeb());
  const id = await world.submit(withWeb({ maxSize: 9 }));

  await expect(planRetry(world.context, id)).rejects.toThrow(`resume ${id}`);
  world.pass(5 * 3_600_000 + 1);
  expect(idsOf((await planRetry(world.context, id)).plan)).toEqual(["nodegroup.scale:web"]);
});

test("a taskset is not retried on a namesake in another account", async () => {
  const { world, id } = await failedOn("UpdateNodegroupConfig", withWeb(), withWeb({ maxSize: 9 }));
  const other = await worldOf(withWeb({}, { metadata: { annotations: { "daytwo.io/account": "444455556666" } } }));

  await expect(planRetry(world.newContext({ endpoint: other.endpoint }), id)).rejects.toThrow(/111122223333.*4444/);
});

test("the manifests that a file names are kept with it, encrypted", async () => {
  const world = await worldOf(withWeb());
  const maker = addonMaker();
  const documents = [
    rafay(withWeb(), { blueprintConfig: { name: "base", version: "v1" } }),
    ...blueprint("v1", maker.manifests("agent", [deployment("hunter2", 1)])),
  ];
  const { desired, request } = readRequest([{ name: "cluster.yaml", text: yamlOf(documents) }], PRUNE);
  const sealed = await sealRequest(world.context, request);
  for (const [path] of request.named) rmSync(path, { recursive: true, force: true });

  expect(request.named).not.toEqual([]);
  expect(await openRequest(world.context, sealed, "It")).toEqual({ desired, options: PRUNE });
  await world.submit(withWeb({ maxSize: 9, labels: {} }, { metadata: { annotations: { note: "hunter2" } } }));
  expect(readFileSync(join(world.home, "daytwo.db"), "latin1")).not.toContain("hunter2");
});

test("a disruptive task that was still waiting for its turn when another failed is skipped", async () => {
  const file = (version, addons) => cluster({ managedNodeGroups: [group("web", { version })], addons });
  const world = await worldOf(file("1.32"));
  const id = await world.submit(file("1.33", [{ name: "coredns", configurationValues: "replicaCount: 3" }]));
  world.inject({ action: "UpdateAddon", kind: "deny" });
  world.inject({ action: "DescribeNodegroup", kind: "throttle", times: 2 });

  const { tasks } = await runTaskset(world.context, id);

  expect(tasks.find(({ target }) => target === "web")).toMatchObject({
    status: "skipped",
    startedAt: expect.any(String),
  });
  expect(world.changes()).not.toContain("UpdateNodegroupVersion");
});
