import { DescribeAddonCommand, DescribeNodegroupCommand, DescribeUpdateCommand } from "@aws-sdk/client-eks";
import { expect, test } from "vitest";
import { runTaskset, showTaskset } from "../../src/engine/tasksets.ts";
import { ServiceError } from "../../src/model/trouble.ts";
import { afterError } from "../../src/tasksets/setbacks.ts";
import { deployment } from "../sandbox/manifests.ts";
import { addonMaker, blueprint, clusterWith, configMap } from "../support/blueprints.ts";
import { cordoned, count, ONE_AT_A_TIME, STUCK } from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { statusesOf, worldOf } from "../support/world.ts";

const MINUTE = 60_000;
const NEEDS_CREDENTIALS = { status: "paused", reason: expect.stringMatching(/^Needs credentials\. /), findings: [] };
const NONE = cluster({ managedNodeGroups: [] });
const [GROWN, SHRUNK] = [withWeb({ maxSize: 9 }), withWeb({ desiredCapacity: 1 })];

/** Injects a fault from the first call of `from` on, for so long. Meanwhile each wait is a longer one. */
function outage(world, from, fault, ms = Infinity) {
  let end: number | undefined;
  let remove = () => {};
  world.onRequest(({ action }) => {
    if (end !== undefined || (from !== "*" && action !== from)) return;
    end = world.clock.now() + ms;
    remove = world.inject(fault);
  });
  world.clock.sleep = async (wait) => {
    world.pass(world.clock.now() < end ? Math.max(wait, 16_000) : wait);
    if (world.clock.now() >= end) remove();
  };
  return () => {
    end = 0;
    remove();
  };
}

test("a new version and new access settings go to EKS in turn, while polling is throttled", async () => {
  const file = (version, privateAccess) =>
    cluster({ version, vpc: { clusterEndpoints: { publicAccess: true, privateAccess } } });
  const world = await worldOf(file("1.33", false), { updateTimeMs: 5000 });
  const id = await world.submit(file("1.34", true));
  let polls = 0;
  world.onRequest(({ action }) => {
    if (action === "DescribeUpdate" && polls++ % 3 < 2) world.inject({ action, kind: "throttle", times: 1 });
  });

  const { status, tasks } = await runTaskset(world.context, id);

  expect([status, tasks.length, polls > 4]).toEqual(["succeeded", 2, true]);
  expect(await world.cluster()).toMatchObject({ version: "1.34", resourcesVpcConfig: { endpointPrivateAccess: true } });
  expect([count(world, "UpdateClusterVersion"), count(world, "UpdateClusterConfig")]).toEqual([1, 1]);
});

test("waits grow with jitter up to a cap that a Lease outlasts, and are never shorter than the service asks", () => {
  const delaysOf = (error) => {
    let [now, streak] = [0, undefined];
    return Array.from({ length: 30 }, () => {
      const outcome = afterError(error, streak, now, now);
      [now, streak] = [now + outcome.delayMs, outcome.streak];
      return outcome.delayMs;
    });
  };
  const delays = delaysOf(new ServiceError("Slow down.", "transient"));

  expect(delays[0]).toBeLessThanOrEqual(500);
  expect(delays.slice(12).filter((ms) => ms < 10_000 || ms > 20_000)).toEqual([]);
  expect(new Set(delays).size).toBe(30);
  const asked = delaysOf(new ServiceError("Slow down.", "transient", { retryAfterMs: 45_000 }));
  expect(Math.min(...asked)).toBeGreaterThanOrEqual(45_000);
});

test("a call that gets through starts the waits afresh", async () => {
  const world = await worldOf(withWeb());
  world.inject({ action: "UpdateNodegroupConfig", kind: "throttle", times: 7 });
  world.inject({ action: "DescribeUpdate", kind: "throttle", times: 1 });
  const times = { UpdateNodegroupConfig: [], DescribeUpdate: [] };
  world.onRequest(({ action }) => times[action]?.push(world.clock.now()));

  await world.converge(GROWN);

  expect(times.UpdateNodegroupConfig[7] - times.UpdateNodegroupConfig[6]).toBeGreaterThan(2000);
  expect(times.DescribeUpdate[1] - times.DescribeUpdate[0]).toBeLessThanOrEqual(500);
});

test("evictions that are throttled for longer than the drain's timeout neither fail it nor have pods deleted", async () => {
  const world = await worldOf(withWeb(), { workloads: ONE_AT_A_TIME });
  outage(world, "patch nodes", { action: "create pods/eviction", kind: "throttle" }, MINUTE);

  await world.converge(SHRUNK, { drainTimeout: 20_000, forceEviction: true });

  expect(count(world, "delete pods")).toBe(0);
});

test("time in which a drain could not call is not counted against its timeout", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 1 }), { workloads: STUCK });
  outage(world, "create pods/eviction", { action: "DescribeAutoScalingGroups", kind: "drop" }, 2 * MINUTE);

  const { tasks } = await world.apply(NONE, { prune: true, accept: ["all"], drainTimeout: 10_000 });

  expect(tasks[0].error).toContain("No pod has left for 10 seconds");
  expect(Date.parse(tasks[0].finishedAt) - Date.parse(tasks[0].startedAt)).toBeGreaterThan(2 * MINUTE + 10_000);
  expect(count(world, "create pods/eviction")).toBeGreaterThan(5);
});

test.each(["list pods", "DescribeAutoScalingGroups"])(
  "a drain that may no longer %s pauses, with its cordons in place",
  async (action) => {
    const world = await worldOf(withWeb(), { workloads: ONE_AT_A_TIME });
    const restore = outage(world, "create pods/eviction", { action, kind: "deny" });

    const paused = await world.apply(SHRUNK);
    restore();

    expect(paused).toMatchObject({ status: "paused", reason: expect.stringContaining(action) });
    expect(await cordoned(world)).toHaveLength(1);
    expect((await runTaskset(world.context, paused.id)).status).toBe("succeeded");
  },
);

test("a blueprint outwaits a busy API server, and pauses when it may not read", async () => {
  const world = await worldOf(clusterWith("minimal", undefined, [group("web")]));
  const addon = addonMaker().manifests("app", [configMap("a"), deployment("api", 1)], { options: { timeout: "1m" } });
  const id = await world.submit([clusterWith("base v1", undefined, [group("web")]), ...blueprint("v1", addon)]);
  outage(world, "*", { action: "patch deployments", kind: "throttle" }, 2 * MINUTE);
  let restore: () => void;
  world.onRequest(({ action }) => {
    const isThrough = action === "patch deployments" && world.clock.now() - began >= 2 * MINUTE;
    if (isThrough) restore ??= world.inject({ action: "get deployments", kind: "deny" });
  });
  const began = world.clock.now();

  expect(await runTaskset(world.context, id)).toMatchObject({
    status: "paused",
    reason: expect.stringContaining("get deployments"),
  });
  restore();
  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
});

/** From the first changing call on, EKS finds nothing when it is asked one kind of question, so many times. */
async function unseen(world, Command, made, times) {
  const { aws } = await world.context.reach({ name: "prod" });
  let left = times;
  const middleware = (next, context) => (args) => {
    const isStruck = context.commandName === Command.name && count(world, made) > 0 && left-- > 0;
    if (!isStruck) return next(args);
    const query = { updateId: "none", nodegroupName: "none", addonName: "none" };
    const input = Object.fromEntries(Object.entries(args.input).map(([key, value]) => [key, query[key] ?? value]));
    return next({ ...args, input });
  };
  aws.eks.middlewareStack.add(middleware, { step: "initialize" });
  return () => left;
}

test.each([
  ["update", DescribeUpdateCommand, "UpdateNodegroupConfig", GROWN],
  ["group", DescribeNodegroupCommand, "CreateNodegroup", cluster({ managedNodeGroups: [group("web"), group("new")] })],
  ["add-on", DescribeAddonCommand, "CreateAddon", withWeb({}, { addons: [{ name: "adot" }] })],
])("a new %s that does not show at once is waited for", async (_, Command, made, file) => {
  const world = await worldOf(withWeb());
  const id = await world.submit(file);
  const left = await unseen(world, Command, made, 3);

  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
  expect([left() < 0, count(world, made)]).toEqual([true, 1]);
});

test("what has not shown after two minutes is gone, which fails its task", async () => {
  const world = await worldOf(withWeb());
  const id = await world.submit(GROWN);
  await unseen(world, DescribeUpdateCommand, "UpdateNodegroupConfig", Infinity);
  world.clock.sleep = async () => world.pass(20_000);

  const { status, createdAt, finishedAt } = await runTaskset(world.context, id);

  expect([status, Date.parse(finishedAt) - Date.parse(createdAt) >= 2 * MINUTE]).toEqual(["failed", true]);
});

test.each([
  ["before", "*", "list poddisruptionbudgets"],
  ["after", "UpdateNodegroupVersion", "list pods"],
])("%s a roll, from %s on, a token that cannot %s is no finding, and nor is an outage", async (_, from, action) => {
  const world = await worldOf(withWeb({ version: "1.32", desiredCapacity: 1 }), { workloads: [deployment("api", 2)] });
  const id = await world.submit(withWeb({ version: "1.33", desiredCapacity: 1 }));
  const restore = outage(world, from, { action, kind: "expired-token" });
  expect(await runTaskset(world.context, id)).toMatchObject(NEEDS_CREDENTIALS);
  restore();

  outage(world, "*", { action, kind: "drop" }, 3 * MINUTE);

  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
  expect(count(world, "UpdateNodegroupVersion")).toBe(1);
});

test("a failed drain whose credentials end before its nodes are back pauses, and fails once they are", async () => {
  const world = await worldOf(withWeb({ desiredCapacity: 1 }), { workloads: STUCK });
  world.inject({ action: "create pods/eviction", kind: "deny" });
  const restore = outage(world, "create pods/eviction", { action: "DescribeNodegroup", kind: "expired-token" });

  const paused = await world.apply(NONE, { prune: true, accept: ["all"] });
  expect([paused, await cordoned(world)]).toMatchObject([NEEDS_CREDENTIALS, { length: 1 }]);
  restore();
  world.inject({ action: "patch nodes", kind: "throttle", times: 5 });
  const ended = await runTaskset(world.context, paused.id);

  expect(statusesOf(ended)).toEqual({ "nodegroup.drain:web": "failed", "nodegroup.delete:web": "skipped" });
  expect(ended.tasks[0].error).toMatch(/^(?!.*cordoned).*create pods\/eviction/);
  expect([await cordoned(world), count(world, "create pods/eviction")]).toEqual([[], 1]);
});

test("a stored taskset starts after some throttling, is left after a minute of it, and pauses without credentials", async () => {
  const world = await worldOf(withWeb());
  const id = await world.submit(GROWN);
  const throttle = (times = undefined) => world.inject({ action: "DescribeCluster", kind: "throttle", times });

  const restore = throttle();
  await expect(runTaskset(world.context, id)).rejects.toThrow(
    `\`daytwo taskset resume ${id}\` goes on once AWS answers`,
  );
  restore();
  expect((await showTaskset(world.context, id)).status).toBe("pending");

  world.inject({ action: "DescribeCluster", kind: "expired-token", times: 1 });
  expect(await runTaskset(world.context, id)).toMatchObject(NEEDS_CREDENTIALS);

  throttle(5);
  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
});
