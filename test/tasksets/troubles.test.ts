import { expect, test } from "vitest";
import { listTasksets, runTaskset, showTaskset } from "../../src/engine/tasksets.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { statusesOf, UPDATE_MS, worldOf } from "../support/world.ts";

const GROWN = withWeb({ maxSize: 9 });

test.each(["throttle", "server-error", "drop"])("a %s is waited out, on a call and on a poll", async (kind) => {
  const world = await worldOf(withWeb());
  world.inject({ action: "UpdateNodegroupConfig", kind, times: 3 });
  world.inject({ action: "DescribeUpdate", kind, times: 3 });

  await world.converge(GROWN);

  expect((await world.eks.listUpdates({ name: "prod", nodegroupName: "web" })).updateIds).toHaveLength(1);
});

test("someone else's update is waited for", async () => {
  const world = await worldOf(withWeb());
  const id = await world.submit(GROWN);
  await world.eks.updateClusterVersion({ name: "prod", version: "1.34" });

  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
  expect((await world.group("web")).scalingConfig.maxSize).toBe(9);
});

test("a denied call fails its task, names the IAM action and frees the cluster", async () => {
  const world = await worldOf(withWeb());
  world.inject({ action: "UpdateNodegroupConfig", kind: "deny", times: 1 });

  expect(await world.apply(GROWN)).toMatchObject({
    status: "failed",
    tasks: [{ error: expect.stringContaining("lacks the IAM action eks:UpdateNodegroupConfig") }],
  });
  await world.converge(GROWN);
});

test.each([
  ["expired-token", /credentials have expired/],
  ["deny", /eks:DescribeUpdate.*goes on/],
])("losing sight of an update (%s) pauses the taskset, and resume follows the same update", async (kind, reason) => {
  const world = await worldOf(withWeb());
  const restore = world.inject({ action: "DescribeUpdate", kind });

  const paused = await world.apply(GROWN);
  await expect(world.apply(GROWN)).rejects.toThrow(`Taskset ${paused.id}`);
  restore();

  expect(paused).toMatchObject({ status: "paused", reason: expect.stringMatching(reason) });
  expect(await runTaskset(world.context, paused.id)).toMatchObject({ status: "succeeded", reason: null });
  expect(world.changes()).toEqual(["UpdateNodegroupConfig"]);
});

test("after a failure, independent steps finish, no more nodes are disturbed, and the rest is skipped", async () => {
  const file = (version, b = {}, addons = []) =>
    cluster({ managedNodeGroups: [group("a", { version }), group("b", { version, ...b })], addons });
  const world = await worldOf(file("1.32"));
  world.inject({ action: "CreateAddon", kind: "deny" });

  const taskset = await world.apply(
    file("1.33", { maxSize: 9, labels: { x: "1" } }, [{ name: "kube-proxy" }, { name: "adot" }]),
  );

  expect(statusesOf(taskset)).toMatchObject({
    "nodegroup.scale:b": "succeeded",
    "nodegroup.config:b": "succeeded",
    "addon.create:adot": "failed",
    "nodegroup.roll:b": "skipped",
  });
  expect(taskset.status).toBe("failed");
});

test("a failed roll keeps the control plane from moving on", async () => {
  const world = await worldOf(withWeb({ version: "1.32" }));
  world.inject({ action: "UpdateNodegroupVersion", kind: "fail-update" });

  const taskset = await world.apply(withWeb({}, { version: "1.34" }));

  expect(statusesOf(taskset)).toMatchObject({ "nodegroup.roll:web": "failed", "cluster.upgrade:prod": "skipped" });
  expect(world.changes()).toEqual(["UpdateNodegroupVersion"]);
});

test("independent steps run at once", async () => {
  const file = (maxSize) => cluster({ managedNodeGroups: ["a", "b", "c"].map((name) => group(name, { maxSize })) });
  const world = await worldOf(file(4));

  const { createdAt, finishedAt } = await world.converge(file(9));

  expect(Date.parse(finishedAt) - Date.parse(createdAt)).toBeLessThan(2 * UPDATE_MS);
});

test("a long update is polled less and less often", async () => {
  const world = await worldOf(withWeb(), { updateTimeMs: 5 * 60_000 });

  await world.converge(GROWN);

  expect(world.requests.filter(({ action }) => action === "DescribeUpdate").length).toBeLessThan(80);
});

test("a taskset that was left for AWS to finish is brought up to date by whoever looks next", async () => {
  const world = await worldOf(withWeb());

  const left = await world.apply(GROWN, { detach: true });
  expect(await showTaskset(world.context)).toMatchObject({ id: left.id, status: "running", detached: true });
  world.pass(UPDATE_MS);

  await world.converge(withWeb({ maxSize: 10 }));
  expect((await listTasksets(world.context)).map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
});

test("leaving is refused when a step would need a worker to start it", async () => {
  const world = await worldOf(withWeb());

  await expect(world.apply(withWeb({ maxSize: 9 }, { version: "1.34" }), { detach: true })).rejects.toThrow(
    /--no-wait/,
  );
  expect(await listTasksets(world.context)).toEqual([]);
});
