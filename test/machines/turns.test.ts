import { expect, test } from "vitest";
import { cancelTaskset } from "../../src/engine/tasksets.ts";
import { budget, deployment } from "../sandbox/manifests.ts";
import { cordonByHand, cordoned, count, FIVE, marked, PRUNE, THREE } from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { HOUR, MINUTE, machineOf, saying, WAITING } from "../support/machines.ts";
import { API, ownWorld, withOwn } from "../support/self-managed.ts";
import { statusesOf, worldOf } from "../support/world.ts";

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
const DRAINING = saying(/node 1 of/);
const holderOf = async (world) => (await world.kube.get(`${LEASES}/daytwo-drain`)).spec?.holderIdentity;
const two = (a = {}, b = {}) =>
  cluster({ managedNodeGroups: [group("a", { desiredCapacity: 3, ...a }), group("b", { version: "1.32", ...b })] });
const [SHRINK_A, ROLL_B] = [two({ desiredCapacity: 1 }), two({}, { version: "1.33" })];
const ON_A = { nodeSelector: { "eks.amazonaws.com/nodegroup": "a" } };
const [STUCK_ON_A, ALL] = [[deployment("mesh", 3, ON_A), budget("mesh", { minAvailable: 3 })], { accept: ["all"] }];

test("a managed roll waits for another machine's drain, also if it may only read the Lease", async () => {
  const world = await worldOf(two(), { workloads: API });
  await machineOf(world).apply(SHRINK_A, { until: DRAINING });
  for (const verb of ["create", "update", "delete"]) world.inject({ action: `${verb} leases`, kind: "deny" });
  const began = world.clock.now();
  const sent = [];
  world.onRequest(({ action }) => action === "UpdateNodegroupVersion" && sent.push(world.clock.now()));

  expect((await machineOf(world).apply(ROLL_B)).status).toBe("succeeded");
  expect(sent[0] - began).toBeGreaterThan(55_000);
});

test.each([{ detach: false }, { detach: true }])(
  "a managed roll needs no right to Leases, with %o",
  async (options) => {
    const world = await worldOf(two());
    for (const verb of ["get", "create"]) world.inject({ action: `${verb} leases`, kind: "deny" });

    const { status } = await machineOf(world).apply(ROLL_B, options);

    expect([status, count(world, "UpdateNodegroupVersion")]).toEqual([options.detach ? "running" : "succeeded", 1]);
  },
);

test("a drain waits for a roll that was left to AWS, though its group still shows ACTIVE", async () => {
  const world = await worldOf(two(), { updateTimeMs: 100_000 });
  await machineOf(world).apply(ROLL_B, { detach: true });
  const second = machineOf(world);
  expect((await world.group("b")).status).toBe("ACTIVE");

  await second.apply(SHRINK_A, { until: DRAINING });

  expect(second.said()).toMatch(/another machine is draining.*waiting for the update of b/s);
  expect(await world.group("b")).toMatchObject({ status: "ACTIVE", version: "1.33" });
});

test("a drain gives way to a roll that has begun without the Lease", async () => {
  const world = await worldOf(two(), { updateTimeMs: 5000 });
  const machine = machineOf(world);
  const { id } = await machine.apply(SHRINK_A, { until: DRAINING });
  await world.eks.updateNodegroupVersion({ clusterName: "prod", nodegroupName: "b" });
  world.pass(1000);

  await machine.run(id, { until: saying(/node 2 of/) });

  expect((await world.group("b")).version).toBe("1.33");
  expect((await machine.run(id)).status).toBe("succeeded");
});

test("with --parallel 2, the Lease goes only with the second group", async () => {
  const world = await worldOf(two(), { workloads: STUCK_ON_A });
  const machine = machineOf(world);
  const until = (taskset) => statusesOf(taskset)["nodegroup.scale:b"] === "succeeded";
  const both = two({ desiredCapacity: 1 }, { desiredCapacity: 1 });

  const { id } = await machine.apply(both, { ...ALL, parallel: 2, until });

  expect([await holderOf(world), count(world, "delete leases")]).toEqual([id, 0]);
  await cancelTaskset(machine.context, id);
  expect(await holderOf(world)).toBeUndefined();
});

test.each([-HOUR, HOUR])(
  "a machine whose clock is %i ms off gets the Lease after a minute, as any other",
  async (off) => {
    const world = await worldOf(FIVE, { workloads: API });
    await machineOf(world).apply(THREE, { until: DRAINING });
    const began = world.clock.now();
    const clock = { now: () => world.clock.now() + off, sleep: async () => world.pass(5000) };
    const second = machineOf(world, { clock });

    await second.apply(THREE, { until: DRAINING });

    expect(world.clock.now() - began).toBeGreaterThan(55_000);
    expect(world.clock.now() - began).toBeLessThan(80_000);
  },
);

/** Has another machine take the Lease while a worker is frozen, just after it has listed a node's pods in some task. */
function freezeIn(world, machine, isThere) {
  let frozen = false;
  const reach = machine.context.reach.bind(machine.context);
  machine.context.reach = async (name) => {
    const reached = await reach(name);
    const list = async (path, query) => {
      const items = await reached.kube.list(path, query);
      if (frozen || !query?.fieldSelector?.startsWith("spec.nodeName") || !isThere(items)) return items;
      frozen = true;
      world.pass(2 * MINUTE);
      const lease = await world.kube.get(`${LEASES}/daytwo-drain`);
      const renewTime = new Date(world.clock.now()).toISOString();
      const spec = { ...lease.spec, holderIdentity: "other", renewTime };
      await world.kube.send("PUT", `${LEASES}/daytwo-drain`, { ...lease, spec });
      world.requests.length = 0;
      return items;
    };
    const kube = new Proxy(reached.kube, { get: (own, key) => (key === "list" ? list : own[key]?.bind(own)) });
    return { ...reached, kube };
  };
}

test.each([
  ["evicts", FIVE, THREE, {}, "nodegroup.drain"],
  ["terminates", FIVE, THREE, {}, "nodegroup.scale"],
  ["deletes", two(), cluster({ managedNodeGroups: [group("b")] }), PRUNE, "nodegroup.delete"],
  ["rolls", withOwn({ version: "1.32" }), withOwn({ version: "1.33" }), {}, "nodegroup.roll"],
])("a worker that wakes after losing the Lease %s nothing", async (_, before, file, options, operation) => {
  const world = await worldOf(before, { workloads: [deployment("api", 10)] });
  const machine = machineOf(world);
  const id = await machine.submit(file, options);
  let next;
  const onProgress = ({ tasks }) => (next = tasks.find(({ status }) => status !== "succeeded")?.operation);
  freezeIn(world, machine, () => operation === "nodegroup.drain" || next === operation);

  await machine.run(id, { onProgress, until: WAITING });

  expect(machine.said()).toContain("Another machine has had its turn");
  expect(world.changes()).toEqual([]);
  expect((await machine.run(id)).status).toBe("succeeded");
});

test("drained nodes keep the Lease while EKS lowers the minimum", async () => {
  const world = await worldOf(FIVE, { updateTimeMs: 2 * MINUTE });
  const first = machineOf(world);
  const began = world.clock.now();
  await first.apply(THREE, { until: () => world.clock.now() - began > 100_000 });

  const second = await machineOf(world).apply(withWeb({ version: "1.33", desiredCapacity: 4, maxSize: 5 }), {
    until: () => true,
  });

  const { spec } = await world.kube.get(`${LEASES}/daytwo-drain`);
  expect(spec.holderIdentity).not.toBe(second.id);
  expect(world.clock.now() - Date.parse(spec.renewTime)).toBeLessThan(40_000);
});

test("the cordons of a machine that has died are taken over, and no other is lifted", async () => {
  const world = await worldOf(FIVE, { workloads: API });
  const byHand = (await world.kube.nodes())[0].metadata.name;
  await cordonByHand(world, byHand);
  await machineOf(world).apply(withWeb({ desiredCapacity: 1, maxSize: 5 }), { until: DRAINING });
  expect(await cordoned(world)).toHaveLength(4);
  world.pass(MINUTE);
  const second = machineOf(world);

  const { id } = await second.apply(withWeb({ desiredCapacity: 3, maxSize: 5 }), { until: DRAINING });
  expect(await marked(world)).toHaveLength(2);
  await cancelTaskset(second.context, id);

  expect([await cordoned(world), await marked(world)]).toEqual([[byHand], []]);
});

test("a managed roll that fails leaves none of a dead machine's cordons", async () => {
  const world = await worldOf(two(), { workloads: API });
  await machineOf(world).apply(two({}, { desiredCapacity: 1 }), { until: DRAINING });
  world.pass(MINUTE);
  world.inject({ action: "UpdateNodegroupVersion", kind: "fail-update" });

  expect((await machineOf(world).apply(ROLL_B)).status).toBe("failed");
  expect([await cordoned(world), await marked(world), await holderOf(world)]).toEqual([[], [], undefined]);
});

test("nor does a self-managed one that is cancelled", async () => {
  const world = await ownWorld(withOwn({ version: "1.32" }), { workloads: API });
  await machineOf(world).apply(withOwn({ desiredCapacity: 1 }), { until: DRAINING });
  world.pass(MINUTE);
  const second = machineOf(world);

  const { id } = await second.apply(withOwn({ version: "1.33" }), { until: saying(/preparing/) });
  await cancelTaskset(second.context, id);

  await world.expectAtRest(2, 4);
});

test("a machine that comes back removes no node that another has given back meanwhile", async () => {
  const world = await worldOf(FIVE, { workloads: API });
  const [first, second] = [machineOf(world), machineOf(world)];
  const { id } = await first.apply(THREE, { until: ({ tasks }) => tasks[0].status === "succeeded" });
  world.pass(MINUTE);
  await cancelTaskset(second.context, (await second.apply(THREE, { until: DRAINING })).id);

  expect((await first.run(id)).tasks[1].error).toContain("another taskset has given the drained ones back");
  expect([(await world.kube.nodes()).length, await cordoned(world)]).toEqual([5, []]);
});
