import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { assertFree } from "../../src/engine/apply.ts";
import { reapTasksets } from "../../src/engine/reaper.ts";
import { cancelTaskset, runTaskset, showTaskset } from "../../src/engine/tasksets.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { LEASE_MS } from "../../src/tasksets/lease.ts";
import { applyUntil, cordoned, FIVE, ONE_AT_A_TIME, THREE } from "../support/draining.ts";
import { dieAt } from "../support/dying.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { liveUntil } from "../support/mortal.ts";
import { desiredOf, statusesOf, UPDATE_MS, worldOf } from "../support/world.ts";

const FIVE_HOURS = 5 * 3_600_000;
const UPGRADE = withWeb({}, { version: "1.34" });
const DRAIN = "nodegroup.drain:web";
const updatesOf = async (world) => (await world.eks.listUpdates({ name: "prod" })).updateIds;
const passUntil = (world, { progressAt }, ms) => world.pass(Date.parse(progressAt) + ms - world.clock.now());

/** An upgrade that EKS does not finish, and whose worker is gone. */
async function stalledUpgrade() {
  const world = await worldOf(withWeb());
  const unstick = world.inject({ action: "UpdateClusterVersion", kind: "stall-update" });
  const taskset = await dieAt(world, await world.submit(UPGRADE), "DescribeUpdate");
  return { world, unstick, taskset };
}

/** A scale-down whose nodes are cordoned and empty, and whose worker is gone. */
async function drained() {
  const world = await worldOf(FIVE, { workloads: ONE_AT_A_TIME });
  const id = await applyUntil(world, THREE, {}, DRAIN);
  expect(await cordoned(world)).toHaveLength(2);
  return { world, id };
}

test("a taskset that has stalled for just under five hours is left alone", async () => {
  const { world, taskset } = await stalledUpgrade();
  passUntil(world, taskset, FIVE_HOURS - 1000);

  expect(await reapTasksets(world.context)).toEqual({ reaped: [], problems: [] });
  await expect(assertFree(world.context, desiredOf(UPGRADE))).rejects.toThrow(`Taskset ${taskset.id} has held prod`);
});

test("one that has stalled for just over is reaped by the same apply, which then succeeds", async () => {
  const { world, taskset, unstick } = await stalledUpgrade();
  passUntil(world, taskset, FIVE_HOURS + 1000);

  const id = await world.submit(UPGRADE);
  unstick();

  const [update] = await updatesOf(world);
  expect(await showTaskset(world.context, taskset.id)).toMatchObject({
    status: "reaped",
    reason: "It had made no progress for 5 hours 1 second.",
    tasks: [{ status: "reaped", reaping: { did: [], inAws: `EKS update ${update}` } }],
    history: [{ action: "applied" }, { action: "reaped", by: { via: "library" } }],
  });
  expect((await runTaskset(world.context, id)).status).toBe("succeeded");
  expect([await updatesOf(world), (await world.cluster()).version]).toEqual([[update], "1.34"]);
});

test("heartbeats are no progress: a live worker reaps its own taskset", async () => {
  const world = await worldOf(withWeb());
  world.inject({ action: "UpdateClusterVersion", kind: "stall-update" });

  const { status, createdAt, finishedAt } = await world.apply(UPGRADE, { onProgress: () => world.pass(600_000) });

  expect(status).toBe("reaped");
  expect((Date.parse(finishedAt) - Date.parse(createdAt)) / FIVE_HOURS).toBeCloseTo(1.05, 1);
});

test("each task that finishes gives a taskset five more hours", async () => {
  const world = await worldOf(withWeb(), { updateTimeMs: 4 * 3_600_000 });

  const file = withWeb({ maxSize: 9, labels: { a: "1" } });

  const { createdAt, finishedAt } = await world.converge(file, { onProgress: () => world.pass(1_800_000) });

  expect(Date.parse(finishedAt) - Date.parse(createdAt)).toBeGreaterThan(1.5 * FIVE_HOURS);
});

test.each([
  [undefined, "succeeded", { status: "succeeded", error: null }],
  ["fail-update", "reaped", { status: "failed", error: expect.stringMatching(/EKS update \S+ failed/) }],
])("an update whose reply was lost is found, and its end is recorded (%s)", async (kind, status, task) => {
  const world = await worldOf(withWeb());
  if (kind) world.inject({ action: "UpdateClusterVersion", kind });
  await dieAt(world, await world.submit(UPGRADE), "UpdateClusterVersion");
  world.pass(FIVE_HOURS + UPDATE_MS);

  const { reaped } = await reapTasksets(world.context);

  expect(reaped).toMatchObject([{ status, tasks: [{ ...task, reaping: { inAws: null } }] }]);
  expect(world.changes()).toEqual(["StartInsightsRefresh", "UpdateClusterVersion"]);
});

test("the reaper makes no call that the task had yet to make", async () => {
  const world = await worldOf(withWeb());
  world.inject({ action: "UpdateNodegroupConfig", kind: "drop", times: 1 });
  const file = withWeb({ maxSize: 9 }, { version: "1.34" });
  await liveUntil(
    world,
    ({ kind }) => kind === "call",
    async (context) => runTaskset(context, await world.submit(file)),
  );
  world.pass(FIVE_HOURS + 1);

  const [taskset] = (await reapTasksets(world.context)).reaped;

  expect(statusesOf(taskset)).toEqual({ "nodegroup.scale:web": "reaped", "cluster.upgrade:prod": "skipped" });
  expect((await world.group("web")).scalingConfig.maxSize).not.toBe(9);
});

test("a paused taskset is reaped too, but resuming it starts the five hours anew", async () => {
  const world = await worldOf(withWeb());
  world.inject({ action: "DescribeUpdate", kind: "deny" });
  const { id } = await world.apply(UPGRADE);
  world.pass(FIVE_HOURS + 1);

  const again = await runTaskset(world.context, id);
  expect([again.status, (await reapTasksets(world.context)).reaped]).toEqual(["paused", []]);

  passUntil(world, again, FIVE_HOURS + 1);
  expect((await reapTasksets(world.context)).reaped).toMatchObject([
    { status: "reaped", tasks: [{ reaping: { found: expect.stringContaining("eks:DescribeUpdate") } }] },
  ]);
});

test("nothing is reaped while AWS cannot be asked", async () => {
  const { world, taskset } = await stalledUpgrade();
  world.pass(FIVE_HOURS + 1);
  world.inject({ action: "*", kind: "expired-token" });

  const { reaped, problems } = await reapTasksets(world.newContext());

  expect([reaped, problems]).toEqual([[], [expect.stringContaining(`taskset cancel ${taskset.id}`)]]);
  expect(await showTaskset(world.context)).toMatchObject({ status: "running", ending: null });
});

test("a taskset whose cluster is gone is reaped", async () => {
  const { world } = await drained();
  const emptied = await startSandbox({ clusters: [desiredOf(withWeb({}, { metadata: { name: "other" } }))] });
  world.pass(FIVE_HOURS + 1);

  const scan = await reapTasksets(world.newContext({ endpoint: emptied.endpoint })).finally(emptied.close);

  expect(scan).toMatchObject({ reaped: [{ status: "reaped" }], problems: [] });
  expect(JSON.stringify(scan)).not.toContain("cordoned");
});

test("cordons that the reaper cannot lift are on its record, and cancel lifts them later", async () => {
  const { world, id } = await drained();
  world.pass(FIVE_HOURS + 1);
  const restore = world.inject({ action: "patch nodes", kind: "deny" });

  const [{ status, tasks }] = (await reapTasksets(world.context)).reaped;
  restore();

  expect([status, tasks[1].reaping.left]).toEqual(["reaped", expect.stringContaining(`taskset cancel ${id}`)]);
  expect((await cancelTaskset(world.context, id)).status).toBe("reaped");
  expect(await cordoned(world)).toEqual([]);
});

test.each([
  ["reaped", (context) => reapTasksets(context, { expiry: 0 })],
  ["cancelled", (context) => cancelTaskset(context)],
])("a taskset that is being %s holds its cluster until its nodes are back, whoever dies", async (ending, end) => {
  const { world } = await drained();
  world.pass(1);
  await liveUntil(world, ({ action }) => action === "patch nodes", end);

  expect(await cordoned(world)).toHaveLength(1);
  await expect(assertFree(world.context, desiredOf(THREE))).rejects.toThrow(`is being ${ending}`);
  world.pass(LEASE_MS);
  await assertFree(world.context, desiredOf(THREE));

  expect([(await showTaskset(world.context)).status, await cordoned(world)]).toEqual([ending, []]);
  expect(await world.kube.nodes()).toHaveLength(5);
});

test.each([
  ["reaped", (context) => reapTasksets(context)],
  ["cancelled", (context) => expect(cancelTaskset(context)).rejects.toThrow("no longer holds the cluster")],
])("a taskset is %s even if its operation cannot read what was stored", async (status, end) => {
  const world = await worldOf(FIVE, { workloads: ONE_AT_A_TIME });
  await dieAt(world, await world.submit(THREE), "patch nodes");
  const database = new Database(join(world.home, "daytwo.db"));
  database.exec(`update tasks set step = json_set(step, '$.input', json('{"kind":"managed"}'))`);
  database.close();
  world.pass(FIVE_HOURS + 60_000);

  await end(world.context);

  expect((await showTaskset(world.context)).status).toBe(status);
});

test("of two reapers at once, one reaps", async () => {
  const { world } = await stalledUpgrade();
  world.pass(FIVE_HOURS + 1);

  const scans = await Promise.all([reapTasksets(world.context), reapTasksets(world.newContext())]);

  expect(scans.flatMap(({ reaped }) => reaped)).toMatchObject([{ history: [{}, { action: "reaped" }] }]);
});

test("a worker that gets further while the reaper is asking AWS keeps its taskset", async () => {
  const { world, taskset } = await stalledUpgrade();
  const store = await world.context.store();
  world.pass(FIVE_HOURS + 1);
  world.onRequest(({ action }) => action === "DescribeCluster" && store.noteProgress(taskset.id, world.clock.now()));

  expect(await reapTasksets(world.newContext())).toEqual({ reaped: [], problems: [] });
});

test("a worker whose taskset is cancelled between two calls does not make the second", async () => {
  const world = await worldOf(withWeb());
  const id = await world.submit(cluster({ managedNodeGroups: [group("web"), group("new")] }));
  world.onRequest(({ action }) => action === "CreateRole" && cancelTaskset(world.context, id));

  expect((await runTaskset(world.context, id)).status).toBe("cancelled");
  expect(world.changes()).toEqual(["CreateRole"]);
});

test("a slow move holds up no other task", async () => {
  const file = (extra) => cluster({ managedNodeGroups: [group("a", extra.a), group("b", extra.b)] });
  const world = await worldOf(file({}));
  world.inject({ action: "TagResource", kind: "hang" });
  const stop = new AbortController();
  function onProgress(taskset) {
    world.pass(2 * UPDATE_MS);
    if (statusesOf(taskset)["nodegroup.scale:b"] === "succeeded") stop.abort();
  }

  const options = { onProgress, signal: stop.signal };
  const { tasks } = await world.apply(file({ a: { tags: { x: "1" } }, b: { maxSize: 9 } }), options);

  // The hung call is still that task's first move.
  expect(tasks).toMatchObject([{ status: "running", detail: null }, { status: "succeeded" }]);
});
