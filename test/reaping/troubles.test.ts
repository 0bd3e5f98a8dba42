import { expect, test } from "vitest";
import { cancelTaskset } from "../../src/engine/tasksets.ts";
import { deployment } from "../sandbox/manifests.ts";
import { addonMaker, blueprint, clusterWith, configMap } from "../support/blueprints.ts";
import { cordoned, count } from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { withOwn } from "../support/self-managed.ts";
import { applyAndDie, OPTIONS, reapOne, tracesIn, worldBefore } from "./stalling.ts";

const ONE = { desiredCapacity: 1 };
const DELETIONS = [
  ["DeleteNodegroup", [cluster(), withWeb(ONE), cluster()]],
  ["DeleteStack", [withWeb(ONE), cluster()]],
];

async function diedAt(action, kind, files) {
  const world = await worldBefore(files);
  const mend = world.inject({ action, kind, times: 1 });
  await applyAndDie(world, action);
  return { ...world, mend };
}

test.each(DELETIONS)("a %s that hangs is left to AWS, and no pod may land on its nodes", async (action, files) => {
  const world = await diedAt(action, "stall-update", files);

  expect(await reapOne(world)).toMatchObject({
    status: "reaped",
    did: [],
    inAws: expect.stringContaining("the deletion"),
  });
  // The sandbox holds a stack up only once its group is gone.
  expect(await cordoned(world)).toHaveLength(action === "DeleteStack" ? 0 : 1);

  await world.converge(world.file, { ...OPTIONS, onProgress: ({ tasks }) => tasks.at(-1)?.detail && world.mend() });
});

test.each(DELETIONS)("a %s that failed is recorded so, and the same apply ends it", async (action, files) => {
  const world = await diedAt(action, "fail-update", files);

  expect(await reapOne(world)).toMatchObject({ status: "failed", found: expect.stringContaining("DELETE_FAILED") });
  expect(await tracesIn(world)).toEqual([]);

  await world.converge(world.file, OPTIONS);
});

test("a self-managed group that was shut down says so, and gets back the node that Auto Scaling keeps", async () => {
  const world = await worldBefore([withOwn(ONE), cluster()]);
  const [scalingGroup] = world.cloud.regions[0].autoScalingGroups.values();
  await world.autoScaling.suspendProcesses({
    AutoScalingGroupName: scalingGroup.name,
    ScalingProcesses: ["Terminate"],
  });
  await applyAndDie(world, "UpdateAutoScalingGroup");

  expect(await reapOne(world)).toMatchObject({
    status: "reaped",
    found: expect.stringContaining("had been shut down, and stays so: it has 1 instance, and a maximum of 0"),
    did: [expect.stringMatching(/^Uncordoned ip-/)],
  });
  await world.converge(world.file, OPTIONS);
});

const UPDATES = [
  ["UpdateClusterVersion", [cluster(), cluster({ version: "1.34" })], "The control plane runs 1.33."],
  ["CreateAddon", [cluster(), cluster({ addons: [{ name: "metrics-server" }] })], "The add-on metrics-server is"],
  ["UpdateNodegroupConfig", [withWeb(ONE), withWeb()], "web has 1 instance"],
];

test.each(UPDATES)("a %s that hangs is left to AWS, and is not begun again", async (action, files, found) => {
  const world = await diedAt(action, "stall-update", files);

  expect(await reapOne(world)).toEqual({
    status: "reaped",
    found: expect.stringContaining(found),
    did: [],
    inAws: expect.any(String),
  });
  await world.converge(world.file, { onProgress: ({ tasks }) => tasks[0].detail && world.mend() });

  expect(count(world, action)).toBe(1);
});

test.each(UPDATES)("a %s that failed is recorded so, with nothing removed", async (action, files, found) => {
  const world = await diedAt(action, "fail-update", files);

  expect(await reapOne(world)).toEqual({
    status: "failed",
    found: expect.stringContaining(found),
    did: [],
    inAws: null,
  });
  await world.converge(world.file);
});

test("an upgrade whose second group hangs keeps what is done, and the same apply does the rest", async () => {
  const at = (version) => cluster({ version, managedNodeGroups: ["a", "b", "c"].map((name) => group(name, ONE)) });
  const [world, options] = [await worldBefore([at("1.33"), at("1.34")]), { upgradeNodeGroups: true }];
  let mend;
  world.onRequest(({ action }) => {
    if (action === "UpdateNodegroupVersion" && count(world, action) === 2)
      mend = world.inject({ action, kind: "stall-update", times: 1 });
  });
  await applyAndDie(
    world,
    (action, { nodegroupName }) => action === "UpdateNodegroupVersion" && nodegroupName === "b",
    options,
  );

  expect(await reapOne(world)).toMatchObject({ status: "reaped", inAws: expect.stringContaining("EKS update") });
  await world.converge(world.file, { ...options, onProgress: ({ tasks }) => tasks[0].detail && mend() });

  expect([count(world, "UpdateClusterVersion"), count(world, "UpdateNodegroupVersion")]).toEqual([1, 3]);
});

test("a change of the endpoints that has shut this machine out has succeeded", async () => {
  const world = await worldBefore([cluster(), cluster({ vpc: { publicAccessCIDRs: ["203.0.113.0/24"] } })]);
  await applyAndDie(world, "UpdateClusterConfig", { accept: ["all"] });
  world.inject({ action: "create selfsubjectaccessreviews", kind: "drop" });

  expect(await reapOne(world)).toMatchObject({ status: "succeeded" });
});

async function diedInSecondAddon() {
  const { manifests } = addonMaker();
  const addons = [
    manifests("a", [configMap("a")]),
    manifests("b", [deployment("b", 1)]),
    manifests("c", [configMap("c")]),
  ];
  const world = await worldBefore([clusterWith("minimal"), [clusterWith("base v1"), ...blueprint("v1", ...addons)]]);
  await applyAndDie(world, "patch deployments");
  return world;
}

test("a blueprint's record says which add-ons are in", async () => {
  expect((await reapOne(await diedInSecondAddon())).found).toMatch(/healthy: a\. b was next.* Not begun: c\./);
});

test("a cancel releases a blueprint's Lease", async () => {
  const world = await diedInSecondAddon();
  expect(await tracesIn(world)).toEqual(['"daytwo-blueprint"']);

  await cancelTaskset(world.context);

  expect(await tracesIn(world)).toEqual([]);
});

test.each([
  ["before the first look", 0, 3],
  ["after the first look", 1, 3],
  ["never", 2, 2],
])("a failing launch is called off unless Auto Scaling tries again: %s", async (_, updates, size) => {
  const file = (version) => withOwn({ version, availabilityZones: ["us-west-2a"] });
  const world = await worldBefore([file("1.32"), file("1.33")], { limits: { vcpuQuota: 4 } });
  await applyAndDie(world, (_, { DesiredCapacity }) => DesiredCapacity === 3, { accept: ["all"] });
  // The sandbox launches at once, so it has no activity in progress to show.
  const { aws } = await world.context.reach({ name: "prod" });
  let lowered = 0;
  const retrying = (next) => async (args) => {
    const reply = await next(args);
    lowered += Number(args.input.DesiredCapacity === 2);
    if (lowered >= updates) reply.output.Activities?.unshift({ StatusCode: "PreInService" });
    return reply;
  };
  aws.autoscaling.middlewareStack.add(retrying, { step: "initialize" });

  const left = await cancelTaskset(world.context).then(
    () => "",
    ({ message }) => message,
  );

  const [{ sizes }] = world.cloud.regions[0].autoScalingGroups.values();
  expect([sizes.desiredSize, lowered, left.includes("is launching")]).toEqual([size, Math.min(updates, 1), size === 3]);
});
