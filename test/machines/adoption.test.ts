import { expect, test } from "vitest";
import { cancelTaskset } from "../../src/engine/tasksets.ts";
import { budget, deployment } from "../sandbox/manifests.ts";
import { count, STUCK } from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { machineOf, otherReading, saying, updatesOf } from "../support/machines.ts";
import { attaching, newSecurityGroup } from "../support/templates.ts";
import { idsOf, statusesOf, worldOf } from "../support/world.ts";

const SLOW = { updateTimeMs: 10_000 };
const WEB = { clusterName: "prod", nodegroupName: "web" };
const at = (version, fields = {}) => withWeb({ version, desiredCapacity: 3, ...fields });
const notesOf = ({ steps, notes }) => [...steps.flatMap((step) => step.notes), ...notes].join("\n");
const [OLD, NEW] = ["v1.12.1-eksbuild.2", "v1.12.4-eksbuild.1"];
const coredns = (fields) => cluster({ addons: [{ name: "coredns", ...fields }] });

/** Somebody's roll of web to 1.33, which has replaced one node of three. */
async function midRoll(options = {}) {
  const world = await worldOf(at("1.32"), { ...SLOW, ...options });
  const { update } = await world.eks.updateNodegroupVersion(WEB);
  world.pass(3000);
  return { world, id: update.id };
}

/** A budget that is spent once the first node has gone, so that the roll fails with two old nodes left. */
async function blockAfterFirstNode(world) {
  const nodes = (await world.kube.nodes()).filter(({ spec }) => spec.unschedulable);
  const name = ({ metadata }) => metadata.name;
  for (const [index, node] of nodes.entries()) {
    const pinned = deployment(`mesh${index}`, 1, { nodeName: name(node) });
    await world.kube.send("POST", "/apis/apps/v1/namespaces/shop/deployments", pinned);
    const tight = budget(`mesh${index}`, { minAvailable: 1 });
    await world.kube.send("POST", "/apis/policy/v1/namespaces/shop/poddisruptionbudgets", tight);
  }
}

test("a plan made mid-roll has the step, and the roll's own surge and cordons raise no alarm", async () => {
  // The quota has room for one surge, and not for a second on top of it.
  const workloads = [deployment("api", 6, { requests: { cpu: "500m" } }), budget("api", { maxUnavailable: 1 })];
  const { world, id } = await midRoll({ workloads, limits: { vcpuQuota: 18 } });

  const plan = await world.plan(at("1.33"));

  expect(plan).toMatchObject({ verdict: "safe", steps: [{ id: "nodegroup.roll:web" }] });
  expect(plan.steps[0].notes).toEqual([
    expect.stringContaining(`under way as EKS update ${id}`),
    "2 nodes are still old.",
  ]);
  expect(plan.forecast.nodes.length).toBeLessThan((await world.kube.nodes()).length);
});

test("a stuck roll is adopted with no waiver, shows its blocker, fails the task, and leaves its old nodes in the next plan", async () => {
  const { world, id } = await midRoll({ workloads: [deployment("api", 1)] });
  await blockAfterFirstNode(world);
  const machine = machineOf(world);
  expect((await machine.plan(at("1.33"))).verdict).toBe("blocked");

  const { tasks } = await machine.apply(at("1.33"));

  expect(machine.said()).toMatch(
    `adopted EKS update ${id}. 1 of 3 nodes replaced. No disruption is allowed for shop/mesh`,
  );
  expect(tasks[0].error).toMatch(
    new RegExp(`^The adopted EKS update ${id} failed.*2 of 3 nodes are still old.*shop/mesh`),
  );
  expect(count(world, "UpdateNodegroupVersion")).toBe(1);
  expect(notesOf(await machine.plan(at("1.33")))).toContain(`EKS update ${id}, has failed: 2 nodes are still old`);
  expect(notesOf(await machine.plan(at("1.32")))).toContain("2 nodes are still old, and 1 new");
});

test("a roll that fails between the plan and the task is reported, and not begun again", async () => {
  const { world, id } = await midRoll({ workloads: STUCK });
  await blockAfterFirstNode(world);
  const machine = machineOf(world);
  const taskset = await machine.submit(at("1.33"));
  world.pass(60_000);

  expect((await machine.run(taskset)).tasks[0].error).toContain(`The adopted EKS update ${id} failed`);
  expect(count(world, "UpdateNodegroupVersion")).toBe(1);
});

test("a roll is adopted while its group still shows ACTIVE", async () => {
  const world = await worldOf(at("1.32"), SLOW);
  const machine = machineOf(world);
  const id = await machine.submit(at("1.33"));
  const { update } = await world.eks.updateNodegroupVersion(WEB);

  const { tasks } = await machine.run(id);

  expect(tasks).toMatchObject([{ status: "succeeded" }]);
  expect(machine.said()).toContain(`adopted EKS update ${update.id}`);
  expect(await updatesOf(world, { nodegroupName: "web" })).toEqual([update.id]);
});

test("the apply after a cancel adopts the roll, also with --no-wait", async () => {
  const world = await worldOf(at("1.32"), SLOW);
  const machine = machineOf(world);
  await cancelTaskset(machine.context, (await machine.apply(at("1.33"), { until: saying(/^EKS update/) })).id);

  const taskset = await machine.apply(at("1.33"), { detach: true });

  expect(taskset).toMatchObject({ detached: true, tasks: [{ detail: expect.stringMatching(/^adopted EKS update/) }] });
  expect(count(world, "UpdateNodegroupVersion")).toBe(1);
});

test("a roll to an earlier release of the file's version is adopted, and no second one follows", async () => {
  const world = await worldOf(at("1.32"), SLOW);
  await world.eks.updateNodegroupVersion({ ...WEB, version: "1.33", releaseVersion: "1.33.0-20250704" });
  world.pass(3000);

  await machineOf(world).converge(at("1.33"));

  expect(count(world, "UpdateNodegroupVersion")).toBe(1);
});

test("a roll to a launch template version is adopted only if that has the file's edit", async () => {
  const world = await worldOf(withWeb(attaching("sg-old")), SLOW);
  const [one, other] = [await newSecurityGroup(world, "one"), await newSecurityGroup(world, "other")];
  await machineOf(world).apply(withWeb(attaching(one)), { until: saying(/1 of 2/) });

  expect(notesOf(await world.plan(withWeb(attaching(other))))).toContain("in a way that this plan does not ask for");
  await machineOf(world).converge(withWeb(attaching(one)));

  expect([count(world, "CreateLaunchTemplateVersion"), count(world, "UpdateNodegroupVersion")]).toEqual([1, 1]);
});

test("another change is only waited for, its failure is not the task's, and no update is described twice", async () => {
  const world = await worldOf(at("1.31"), SLOW);
  for (const tier of "abcdef") {
    await world.eks.updateNodegroupConfig({ ...WEB, labels: { addOrUpdateLabels: { tier } } });
    world.pass(10_000);
  }
  world.inject({ action: "UpdateNodegroupVersion", kind: "fail-update", times: 1 });
  await world.eks.updateNodegroupVersion({ ...WEB, version: "1.32" });
  world.pass(2000);
  const machine = machineOf(world);
  const id = await machine.submit(at("1.33"));
  const before = count(world, "DescribeUpdate");

  await machine.run(id, { until: saying(/^EKS update/) });

  expect(count(world, "DescribeUpdate") - before).toBe(7);
  expect(machine.said()).toContain("the group is already updating");
  expect([(await machine.run(id)).status, (await world.group("web")).version]).toEqual(["succeeded", "1.33"]);
  expect(machine.said()).not.toContain("adopted");
});

test("the group that is rolling comes first, wherever the file has it", async () => {
  const file = (version) => cluster({ managedNodeGroups: [group("a", { version }), group("web", { version })] });
  const world = await worldOf(file("1.32"), SLOW);
  await world.eks.updateNodegroupVersion(WEB);
  world.pass(3000);

  expect(idsOf(await world.plan(file("1.33")))).toEqual(["nodegroup.roll:web", "nodegroup.roll:a"]);
});

test("a group that shows a roll's goal early is not taken for done, during the roll or after its failure", async () => {
  const { world, id } = await midRoll({ workloads: STUCK });
  const { update } = await world.eks.describeUpdate({ name: "prod", nodegroupName: "web", updateId: id });
  const [version, releaseVersion] = update.params.map(({ value }) => value);
  const early = ({ nodegroup }) => nodegroup && Object.assign(nodegroup, { version, releaseVersion });
  const machine = machineOf(world, await otherReading(world, early));
  await blockAfterFirstNode(world);

  expect((await machine.apply(at("1.33"))).tasks[0].error).toContain(`The adopted EKS update ${id} failed`);
  const plan = await machine.plan(at("1.33"));
  expect([plan.verdict, notesOf(plan)]).toEqual(["blocked", expect.stringContaining("2 nodes are still old")]);
  const { status } = await machine.apply(at("1.33"), { accept: ["all"], forceEviction: true });

  expect([status, (await world.group("web")).version]).toEqual(["succeeded", "1.33"]);
  expect((await machine.plan(at("1.33"))).steps).toEqual([]);
});

test("an untouched file plans no roll while a group whose last roll failed takes new labels", async () => {
  const world = await worldOf(at("1.33"), SLOW);
  const { releaseVersion } = await world.group("web");
  world.inject({ action: "UpdateNodegroupVersion", kind: "fail-update" });
  await world.eks.updateNodegroupVersion({ ...WEB, releaseVersion });
  world.pass(60_000);
  await world.eks.updateNodegroupConfig({ ...WEB, labels: { addOrUpdateLabels: { tier: "a" } } });
  world.pass(3000);

  expect([(await world.group("web")).status, idsOf(await world.plan(at("1.33")))]).toEqual(["UPDATING", []]);
});

const UPDATES = [
  {
    what: "control plane upgrade",
    action: "UpdateClusterVersion",
    files: [cluster(), cluster({ version: "1.34" })],
    early: (answer) => answer.cluster && Object.assign(answer.cluster, { version: "1.34" }),
  },
  {
    what: "add-on update",
    action: "UpdateAddon",
    files: [coredns({ version: OLD }), coredns({ version: NEW, configurationValues: "replicaCount: 3" })],
    early: ({ addon }) => addon && Object.assign(addon, { addonVersion: NEW, configurationValues: "replicaCount: 3" }),
  },
];

test.each(
  UPDATES.flatMap((update) => [
    { ...update, shown: "late", status: "succeeded" },
    { ...update, shown: "late", status: "failed" },
    { ...update, shown: "early", status: "failed" },
  ]),
)(
  "a $what that EKS shows $shown is adopted, and its task has $status",
  async ({ action, files, early, shown, status }) => {
    const world = await worldOf(files[0], SLOW);
    if (status === "failed") world.inject({ action, kind: "fail-update" });
    await machineOf(world).apply(files[1], { until: saying(/^EKS update/) });
    world.pass(2000);
    const machine = machineOf(world, shown === "early" ? await otherReading(world, early) : {});
    expect(notesOf(await machine.plan(files[1]))).toContain("This is under way as EKS update");

    const { tasks } = await machine.apply(files[1]);

    expect(tasks).toMatchObject([{ status }]);
    expect(tasks[0].error ?? tasks[0].detail).toContain("adopted EKS update");
    expect(count(world, action)).toBe(1);
  },
);

test("an add-on's update to other values is only waited for", async () => {
  const world = await worldOf(coredns({ version: OLD }), SLOW);
  world.inject({ action: "UpdateAddon", kind: "fail-update", times: 1 });
  await world.eks.updateAddon({ clusterName: "prod", addonName: "coredns", configurationValues: "replicaCount: 9" });
  world.pass(2000);
  expect((await world.plan(coredns({ version: OLD }))).steps).toEqual([]);

  await machineOf(world).converge(coredns({ configurationValues: "replicaCount: 3" }));

  expect(count(world, "UpdateAddon")).toBe(2);
});

test("an add-on's update that names no values does not pass for one that empties them", async () => {
  const world = await worldOf(coredns({ version: OLD, configurationValues: "replicaCount: 3" }), SLOW);
  await world.eks.updateAddon({ clusterName: "prod", addonName: "coredns", addonVersion: NEW });
  world.pass(2000);
  const keeping = ({ addon }) =>
    addon && count(world, "UpdateAddon") === 1 && Object.assign(addon, { configurationValues: "replicaCount: 3" });

  await machineOf(world, await otherReading(world, keeping)).converge(
    coredns({ version: NEW, configurationValues: "{}" }),
  );

  expect(count(world, "UpdateAddon")).toBe(2);
});

test("an add-on's step stays behind its hop, though somebody is taking the add-on part of the way", async () => {
  const file = (version, cni) => cluster({ version, addons: [{ name: "vpc-cni", version: cni }] });
  const world = await worldOf(file("1.33", "v1.18.6-eksbuild.1"), SLOW);
  const stepOf = async () => (await world.plan(file("1.34", "v1.20"))).steps.find(({ target }) => target === "vpc-cni");
  const [addonVersion] = (await stepOf()).input.via;
  await world.eks.updateAddon({ clusterName: "prod", addonName: "vpc-cni", addonVersion });
  world.pass(2000);

  expect((await stepOf()).after).toEqual([expect.stringContaining("cluster.upgrade")]);
});

test.each(["succeeded", "failed"])(
  "an add-on that is being created is followed, and its task has %s",
  async (status) => {
    const world = await worldOf(withWeb(), SLOW);
    const file = withWeb({}, { addons: [{ name: "metrics-server" }] });
    if (status === "failed") world.inject({ action: "CreateAddon", kind: "fail-update" });
    await machineOf(world).apply(file, { until: saying(/installing/) });

    expect(statusesOf(await machineOf(world).apply(file))).toEqual({ "addon.create:metrics-server": status });
    expect(count(world, "CreateAddon")).toBe(1);
  },
);

test("a group that is being deleted is followed to its end, and not drained again", async () => {
  const world = await worldOf(cluster({ managedNodeGroups: [group("web"), group("next")] }), {
    ...SLOW,
    workloads: STUCK,
  });
  await world.eks.deleteNodegroup(WEB);

  const taskset = await machineOf(world).converge(cluster({ managedNodeGroups: [group("next")] }), { prune: true });

  expect(statusesOf(taskset)).toEqual({ "nodegroup.delete:web": "succeeded" });
  expect(count(world, "DeleteNodegroup")).toBe(1);
});

test("the add-ons that a hop has left behind follow it, though the machine that began it is gone", async () => {
  const world = await worldOf(
    cluster({ version: "1.33", addons: [{ name: "coredns", version: "v1.11.4-eksbuild.2" }] }),
    SLOW,
  );
  const file = cluster({ version: "1.34" });
  const [, ...following] = idsOf(await world.plan(file));
  await machineOf(world).apply(file, { until: saying(/^EKS update/) });
  world.pass(60_000);

  const { tasks } = await machineOf(world).converge(file);

  expect(following).toContain("addon.update:coredns");
  expect(tasks.map(({ id }) => id)).toEqual(following);
});

test("an untouched file plans nothing for the add-ons that another tool's hop has left behind", async () => {
  const world = await worldOf(
    cluster({ version: "1.33", addons: [{ name: "coredns", version: "v1.11.4-eksbuild.2" }] }),
  );
  await world.eks.updateClusterVersion({ name: "prod", version: "1.34" });
  world.pass(60_000);

  expect(await world.plan(cluster({ version: "1.34" }))).toMatchObject({ steps: [], refusals: [] });
});
