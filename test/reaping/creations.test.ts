import { expect, test } from "vitest";
import { reapTasksets } from "../../src/engine/reaper.ts";
import { deployment } from "../sandbox/manifests.ts";
import { cordoned, count } from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { machineOf, saying } from "../support/machines.ts";
import { liveUntil } from "../support/mortal.ts";
import { withOwn } from "../support/self-managed.ts";
import { applyAndDie, madeIn, OPTIONS, PAST_EXPIRY_MS, reapOne, tracesIn, worldBefore } from "./stalling.ts";

const API = [deployment("api", 1)];
const statusOf = (world, name) =>
  world.group(name).then(
    ({ status }) => status,
    ({ name }) => name,
  );
const GONE = "ResourceNotFoundException";

async function creating(fault, files = [cluster(), withWeb()], workloads = []) {
  const world = await worldBefore(files, { workloads });
  const mend = fault && world.inject({ action: "CreateNodegroup", kind: fault, times: 1 });
  await applyAndDie(world, "CreateNodegroup");
  return { ...world, mend };
}

/** EKS also fails a group whose nodes have joined, if they are not all healthy in time. */
async function failedWithNodes(workloads, files = undefined) {
  const world = await creating(undefined, files, workloads);
  world.pass(60_000);
  await world.group("web");
  world.cloud.clustersNamed("prod")[0].nodeGroups.get("web").status = "CREATE_FAILED";
  return world;
}

test("a managed creation that hangs is left to EKS, and the same apply adopts it", async () => {
  const world = await creating("stall-update");

  expect(await reapOne(world)).toMatchObject({
    status: "reaped",
    did: [],
    inAws: "the creation of the node group web",
  });
  await world.converge(world.file, { onProgress: ({ tasks }) => tasks[0].detail && world.mend() });

  expect([await statusOf(world, "web"), count(world, "CreateNodegroup")]).toEqual(["ACTIVE", 1]);
});

test("a managed creation that failed is deleted, and the same apply uses the role that stays", async () => {
  const world = await creating("fail-update");

  expect(await reapOne(world)).toEqual({
    status: "failed",
    found: expect.stringMatching(/web is CREATE_FAILED\. NodeCreationFailure.* role or launch template .* stays/),
    did: ["Had EKS delete the node group web, which ran no pods."],
    inAws: "the deletion of the node group web",
  });
  expect(await statusOf(world, "web")).toBe(GONE);
  await world.converge(world.file);

  expect(count(world, "CreateRole")).toBe(1);
});

test("a failed group's empty nodes are cordoned before it is deleted", async () => {
  const world = await failedWithNodes([]);
  world.pass(PAST_EXPIRY_MS);

  const { effects, died } = await liveUntil(world, ({ action }) => action === "DeleteNodegroup", reapTasksets);

  expect([died, effects.filter(({ detail }) => detail.body?.spec?.unschedulable).length]).toEqual([true, 2]);
});

test("a failed group keeps its name while an earlier reaper's call may yet delete whatever has it", async () => {
  const world = await failedWithNodes([]);
  world.pass(PAST_EXPIRY_MS);
  await liveUntil(
    world,
    ({ detail }) => detail.body?.metadata?.annotations?.["daytwo.io/condemned-until"],
    reapTasksets,
  );
  world.pass(60_000);

  const { reaped } = await reapTasksets(world.context);

  expect(reaped[0].tasks[0].error).toContain("an interrupted call to delete it may still reach AWS");
  expect(await statusOf(world, "web")).toBe("CREATE_FAILED");
});

test.each([
  ["runs pods", API, undefined, /stays, since it runs shop\/api-/],
  ["may run pods", [], "list pods", /could not be shown to be empty/],
  ["may not be deleted", [], "DeleteNodegroup", /lacks the IAM action eks:DeleteNodegroup/],
])("a failed group that %s stays, uncordoned", async (_, workloads, denied, why) => {
  const world = await failedWithNodes(workloads);
  if (denied) world.inject({ action: denied, kind: "deny" });

  expect(await reapOne(world)).toMatchObject({ status: "failed", found: expect.stringMatching(why), inAws: null });

  expect([await statusOf(world, "web"), await tracesIn(world)]).toEqual(["CREATE_FAILED", []]);
});

test("a failed group whose deletion went unanswered is recorded as going, and no pod may land on its nodes", async () => {
  const world = await failedWithNodes([]);
  for (const kind of ["lose-reply", "stall-update"]) world.inject({ action: "DeleteNodegroup", kind });

  expect(await reapOne(world)).toMatchObject({
    did: ["Had EKS delete the node group web, which ran no pods."],
    inAws: "the deletion of the node group web",
  });
  expect(await cordoned(world)).toHaveLength(2);
});

test("a failed group that someone else made meanwhile is not the task's to delete", async () => {
  const world = await worldBefore([cluster(), withWeb()]);
  await applyAndDie(world, "CreateRole");
  world.inject({ action: "CreateNodegroup", kind: "fail-update" });
  await world.apply(world.file, {}, world.newContext({ home: `${world.home}/elsewhere` }));

  expect(await reapOne(world)).toMatchObject({ found: expect.stringContaining("did not create it"), did: [] });
});

test("a failed group stays if EKS would take its role's access from self-managed nodes", async () => {
  const world = await worldBefore([withOwn(), withOwn()]);
  const { arn } = [...world.cloud.instanceProfiles.values()][0].role;
  world.file = withOwn({}, { managedNodeGroups: [group("web", { iam: { instanceRoleARN: arn } })] });
  world.inject({ action: "CreateNodegroup", kind: "fail-update" });
  await applyAndDie(world, "CreateNodegroup");

  expect(await reapOne(world)).toMatchObject({ found: expect.stringMatching(/could cut off i-/), did: [] });
});

test.each(["web-bridge", "web"])(
  "a replacement whose %s failed loses only that, and keeps its template",
  async (name) => {
    const one = { desiredCapacity: 1 };
    const world = await worldBefore([withWeb(one), withWeb({ ...one, spot: true })], { workloads: API });
    const fail = () => world.inject({ action: "CreateNodegroup", kind: "fail-update", times: 1 });
    if (name === "web")
      world.onRequest(({ action }) => action === "DeleteNodegroup" && count(world, action) === 1 && fail());
    else fail();
    await applyAndDie(world, (action, { nodegroupName }) => action === "CreateNodegroup" && nodegroupName === name);

    expect(await reapOne(world)).toMatchObject({ status: "failed", did: [expect.stringContaining(`group ${name},`)] });
    await world.converge(world.file, OPTIONS);

    expect([(await world.group("web")).capacityType, count(world, "CreateLaunchTemplate")]).toEqual(["SPOT", 1]);
  },
);

/** Only one of its two instances can be launched. */
async function halfLaunched(workloads = []) {
  const world = await worldBefore([cluster(), withOwn()], { workloads, limits: { vcpuQuota: 2 } });
  await applyAndDie(world, "CreateAutoScalingGroup", { accept: ["all"] });
  return world;
}

test("a self-managed group that never came up goes with all that was made for it, however often the reaper dies", async () => {
  const world = await halfLaunched();
  world.pass(PAST_EXPIRY_MS);
  let [life, notices] = [undefined, 0];
  // Each reaper gives notice anew, so only the first dies of that.
  const isFatal = ({ kind, detail }) =>
    kind === "call" && (!/condemned-until"(:|,"Value":)"\d/.test(JSON.stringify(detail)) || !notices++);
  do {
    life = await liveUntil(world, isFatal, reapTasksets);
    world.pass(20 * 60_000);
  } while (life.died);

  expect([life.result.reaped[0].status, madeIn(world), await world.kube.nodes()]).toEqual(["reaped", [], []]);
  world.cloud.regions[0].vcpuQuota = 100;
  await world.converge(world.file);
});

test("a new group does not take over a role that a reaper has begun to delete", async () => {
  const world = await worldBefore([cluster(), withOwn()]);
  await applyAndDie(world, "CreateLaunchTemplate");
  world.pass(PAST_EXPIRY_MS);
  await liveUntil(world, ({ action }) => action === "TagRole", reapTasksets);
  const second = machineOf(world);

  const { id } = await second.apply(world.file, { until: saying(/has begun to delete the role/) });
  expect(count(world, "CreateAutoScalingGroup")).toBe(0);

  world.pass(17 * 60_000);
  expect((await second.run(id)).status).toBe("succeeded");
});

test("a reaper that has slept since it saw a role unused looks again before it deletes that", async () => {
  const world = await worldBefore([cluster(), withOwn()]);
  await applyAndDie(world, "CreateLaunchTemplate");
  world.pass(PAST_EXPIRY_MS);
  const seen = [];
  world.onRequest(({ action }) => {
    if (!/^(ListInstanceProfilesForRole|DeleteAccessEntry|DeleteRole)$/.test(action)) return;
    if (seen.push(action) === 1) world.pass(3 * 60_000);
  });

  await reapTasksets(world.context);

  expect(seen).toEqual([
    "ListInstanceProfilesForRole",
    "ListInstanceProfilesForRole",
    "DeleteAccessEntry",
    "DeleteRole",
  ]);
});

test.each(["answered", "unanswered"])(
  "the record of a self-managed group's %s discard names all that went",
  async (reply) => {
    const world = await halfLaunched();
    if (reply === "unanswered") world.inject({ action: "DeleteAutoScalingGroup", kind: "lose-reply" });

    const { found, did } = await reapOne(world);

    expect(found).toMatch(/1 of 2 nodes are Ready\. Auto Scaling says: .*vCPU/);
    expect(did.join(" ")).toMatch(/Auto Scaling delete .* access entry .* instance profile .* role .* launch template/);
  },
);

test.each([
  ["runs pods", API, undefined, /stays, since it runs shop\/api-/],
  ["cannot be seen", [], "list nodes", /could not be settled/],
])("a self-managed group that never came up stays if it %s", async (_, workloads, denied, why) => {
  const world = await halfLaunched(workloads);
  const made = madeIn(world);
  if (denied) world.inject({ action: denied, kind: "deny", times: 1 });

  expect(await reapOne(world)).toMatchObject({ status: "reaped", found: expect.stringMatching(why), did: [] });

  expect([madeIn(world), await tracesIn(world)]).toEqual([made, []]);
});

test("a self-managed group that is still young is left to start", async () => {
  const world = await halfLaunched();
  world.pass(14 * 60_000);

  const { reaped } = await reapTasksets(world.context, { expiry: 60_000 });

  expect(reaped[0].tasks[0].reaping).toMatchObject({ did: [], inAws: "the start of the nodes of own" });
});
