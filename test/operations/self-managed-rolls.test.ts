import { expect, test } from "vitest";
import { cancelTaskset, runTaskset } from "../../src/engine/tasksets.ts";
import { PODS } from "../sandbox/kubernetes-harness.ts";
import { barePod, budget, deployment } from "../sandbox/manifests.ts";
import { cordoned, count } from "../support/draining.ts";
import { cluster, group, scratch } from "../support/files.ts";
import { liveUntil } from "../support/mortal.ts";
import { API, applyUntilDetail, ownWorld, share, withOwn, ZONES } from "../support/self-managed.ts";
import { idsOf } from "../support/world.ts";

const inOneZone = (fields) => withOwn({ availabilityZones: [ZONES[0]], maxSize: 2, ...fields });
const [OLD, NEW] = [inOneZone({ version: "1.32" }), inOneZone({ version: "1.33" })];

test("an upgrade rolls a group that would fall out of skew, and --upgrade-latest takes the newest image", async () => {
  const file = (version, fields) => cluster({ version, nodeGroups: [group("own", { desiredCapacity: 1, ...fields })] });
  const world = await ownWorld(file("1.34", { version: "1.31" }));

  await world.converge(file("1.35"));
  expect([(await world.cluster()).version, await world.minors()]).toEqual(["1.35", ["1.34"]]);

  const floating = file("1.35", { version: "latest" });
  expect((await world.plan(floating)).steps).toEqual([]);
  await world.converge(floating, { upgradeLatest: true });
  expect(await world.minors()).toEqual(["1.35"]);
});

test("another machine carries on a roll whose worker died, and keeps the node that an autoscaler added meanwhile", async () => {
  const file = (version) => inOneZone({ version, maxSize: 4, desiredCapacity: undefined, minSize: 2 });
  const world = await ownWorld(file("1.32"), { workloads: API });
  const dead = await applyUntilDetail(world, file("1.33"), /1 old node left.* is empty/);
  await world.autoScaling.setDesiredCapacity({ ...world.named, DesiredCapacity: 4 });
  world.pass(120_000);

  const { steps } = await world.plan(file());
  const second = await world.apply(file(), {}, world.newContext({ home: scratch().path }));
  await cancelTaskset(world.context, dead);

  expect(steps).toMatchObject([
    {
      id: "nodegroup.roll:own",
      notes: [expect.stringContaining("1 node,"), expect.stringContaining("left unfinished")],
    },
  ]);
  expect([second.status, await world.minors()]).toEqual(["succeeded", Array(3).fill("1.33")]);
  expect([count(world, "CreateLaunchTemplateVersion"), count(world, "create pods/eviction")]).toEqual([1, 4]);
  await world.expectAtRest(3, 4);
});

test("if a new node does not join, the surge goes, the template is as before, and the old nodes serve on", async () => {
  const world = await ownWorld(OLD, { workloads: API });
  const { LaunchTemplateId } = (await world.scalingGroup()).LaunchTemplate;
  const LaunchTemplateData = { UserData: btoa("#!/bin/sh") };
  await world.ec2.createLaunchTemplateVersion({ LaunchTemplateId, SourceVersion: "1", LaunchTemplateData });
  await world.autoScaling.updateAutoScalingGroup({
    ...world.named,
    LaunchTemplate: { LaunchTemplateId, Version: "2" },
  });
  const ids = await world.ids();

  world.hurry();
  const { tasks } = await world.apply(NEW);

  expect(tasks).toMatchObject([{ status: "failed", error: expect.stringContaining("has not become a Ready node") }]);
  expect([await world.ids(), count(world, "create pods/eviction")]).toEqual([ids, 0]);
  expect((await world.scalingGroup()).LaunchTemplate.Version).toBe("2");
  await world.expectAtRest(2, 2);
});

test("where Auto Scaling never fills an old node's zone, its successor is elsewhere, unless its pods have volumes", async () => {
  const file = (version) =>
    withOwn({ version, desiredCapacity: undefined, minSize: 0, maxSize: 6, availabilityZones: ZONES.slice(0, 2) });
  const world = await ownWorld(file("1.32"), { workloads: [deployment("api", 1)] });
  await world.autoScaling.suspendProcesses({ ...world.named, ScalingProcesses: ["AZRebalance"] });
  await world.autoScaling.setDesiredCapacity({ ...world.named, DesiredCapacity: 6 });
  for (const { InstanceId, AvailabilityZone } of (await world.scalingGroup()).Instances) {
    if (AvailabilityZone === ZONES[0]) continue;
    await world.autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
  }
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const ids = await world.ids();
  for (const [index, { metadata }] of (await world.kube.nodes()).entries()) {
    const made = await world.kube.send("POST", PODS, barePod(`db-${index}`, { nodeName: metadata.name, volumes }));
    expect(made).toMatchObject({ status: 201 });
  }

  const { tasks } = await world.apply(file("1.33"), { accept: ["all"] });
  expect([tasks[0].error, await world.ids()]).toEqual([expect.stringContaining("where pods have volumes"), ids]);

  for (const index of ids.keys()) await world.kube.send("DELETE", `${PODS}/db-${index}?gracePeriodSeconds=0`);
  await world.converge(file("1.33"));
  expect(await world.zones()).toEqual([ZONES[0], ZONES[0], ZONES[1]]);
  await world.expectAtRest(3, 6, ["AZRebalance"]);
});

test("a cancelled roll gives back its nodes, and a blocked one keeps the new node that pods have moved to", async () => {
  const workloads = [deployment("api", 4), deployment("mesh", 2), budget("mesh", { maxUnavailable: 0 })];
  const world = await ownWorld(OLD, { workloads });
  const [ids, options] = [await world.ids(), { accept: ["all"], drainTimeout: 1000 }];

  const { findings } = await world.plan(NEW);
  expect(findings[0]).toMatchObject({ code: "pdb-blocks-eviction", message: expect.not.stringContaining("EKS") });
  await cancelTaskset(world.context, await applyUntilDetail(world, NEW, /launching/, options));
  expect([await world.ids(), (await world.scalingGroup()).LaunchTemplate.Version]).toEqual([ids, "1"]);
  await world.expectAtRest(2, 2);

  const { tasks } = await world.apply(NEW, options);

  expect(tasks[0].error).toMatch(/shop\/mesh-.* cannot be evicted.* own keeps 1 node beyond its size/);
  expect([await world.ids(), await cordoned(world)]).toEqual([expect.arrayContaining(ids), []]);
  expect(await world.kube.phases("api")).toEqual(Array(4).fill("Running"));
  expect(idsOf(await world.plan(NEW))).toEqual(["nodegroup.roll:own"]);
  expect(await world.refusals(inOneZone({ desiredCapacity: 1 }))).toEqual([expect.stringContaining("is unfinished")]);

  await world.converge(NEW, { ...options, forceEviction: true });
  expect(await world.minors()).toEqual(["1.33", "1.33"]);
  await world.expectAtRest(2, 2);
});

test("a cancel leaves the size alone while a launch may yet show, and calls off one that fails", async () => {
  const world = await ownWorld(OLD);
  const ids = await world.ids();
  const launches = { ...world.named, ScalingProcesses: ["Launch"] };
  const id = await applyUntilDetail(world, NEW, /preparing/);
  await world.autoScaling.suspendProcesses(launches);
  const stop = new AbortController();
  world.onRequest(() => count(world, "UpdateAutoScalingGroup") > 1 && stop.abort());
  await runTaskset(world.context, id, { signal: stop.signal });

  await expect(cancelTaskset(world.context, id)).rejects.toThrow(/own is launching an instance/);
  expect(await world.scalingGroup()).toMatchObject({ DesiredCapacity: 3, LaunchTemplate: { Version: "1" } });
  await world.autoScaling.resumeProcesses(launches);
  await cancelTaskset(world.context, id);

  expect(await world.ids()).toEqual(ids);
  await world.expectAtRest(2, 2);

  const full = await ownWorld(OLD, { limits: { vcpuQuota: 4 } });
  await cancelTaskset(full.context, await applyUntilDetail(full, NEW, /launching/, { accept: ["all"] }));
  await full.expectAtRest(2, 2);
});

test("an image whose name does not tell its version is judged by its first node, before any eviction", async () => {
  const world = await ownWorld(OLD, { workloads: API });
  const ids = await world.ids();

  for (const [Name, error] of [
    ["hardened-1.34", "runs Kubernetes 1.34, newer than the control plane"],
    ["hardened-1.31", "runs Kubernetes 1.31, and nodes do not go back"],
  ]) {
    const { ImageId: ami } = await world.ec2.registerImage({ Name, Architecture: "x86_64" });
    const { tasks } = await world.apply(inOneZone({ ami }));
    expect(tasks).toMatchObject([{ status: "failed", error: expect.stringContaining(error) }]);
  }

  expect([await world.ids(), count(world, "create pods/eviction")]).toEqual([ids, 0]);
  expect((await world.scalingGroup()).LaunchTemplate.Version).toBe("1");
  await world.expectAtRest(2, 2);
});

test("a group whose instances do not come fails its scaling with Auto Scaling's reason", async () => {
  const world = await ownWorld(withOwn(), { limits: { vcpuQuota: 4 } });

  world.hurry();
  const { tasks } = await world.apply(withOwn({ desiredCapacity: 3 }), { accept: ["all"] });

  expect(tasks).toMatchObject([{ status: "failed", error: expect.stringContaining("VcpuLimitExceeded") }]);
});

test("a worker that dies on lifting the instances' protection leaves none protected once it is resumed", async () => {
  const buying = (mix) => inOneZone({ instancesDistribution: { instanceTypes: ["m5.large"], ...mix } });
  const world = await ownWorld(buying(share(100)));
  const id = await world.submit(buying(share(0, 1)));
  const isLifting = ({ detail }) => detail.ProtectedFromScaleIn === false;

  expect((await liveUntil(world, isLifting, (context) => runTaskset(context, id))).died).toBe(true);

  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
  await world.expectAtRest(2, 2);
});

test("a version and a purchase mix in one edit turn the nodes over once", async () => {
  const file = (version, mix) =>
    cluster({ nodeGroups: [group("own", { version, availabilityZones: [ZONES[0]], instancesDistribution: mix })] });
  const world = await ownWorld(file("1.32", { instanceTypes: ["m5.large"] }));
  const next = file("1.33", { instanceTypes: ["c5.large"], ...share(0, 1) });

  expect(idsOf(await world.plan(next))).toEqual(["nodegroup.spot:own", "nodegroup.roll:own"]);
  await world.converge(next);

  expect(count(world, "TerminateInstanceInAutoScalingGroup")).toBe(2);
  expect((await world.instances()).map(({ InstanceType }) => InstanceType)).toEqual(["c5.large", "c5.large"]);
  expect([await world.kinds(), await world.minors()]).toEqual([
    ["on-demand", "spot"],
    ["1.33", "1.33"],
  ]);
  await world.expectAtRest(2, 4);
});
