import { expect, test } from "vitest";
import { cancelTaskset } from "../../src/engine/tasksets.ts";
import { deployment } from "../sandbox/manifests.ts";
import { cordoned, count } from "../support/draining.ts";
import { dieAt } from "../support/dying.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { idsOf, worldOf } from "../support/world.ts";

const withNew = (fields = {}, rest = {}) =>
  cluster({ managedNodeGroups: [group("web"), group("new", fields)], ...rest });
const REMADE = ["nodegroup.delete:new", "nodegroup.create:new"];
const names = (nodegroupName) => ({ clusterName: "prod", nodegroupName });

async function afterFailure() {
  const world = await worldOf(withWeb());
  world.inject({ action: "CreateNodegroup", kind: "fail-update", times: 1 });
  const { tasks } = await world.apply(withNew());
  expect(tasks).toMatchObject([
    { status: "failed", error: expect.stringMatching(/CREATE_FAILED\. \w+: .*apply again/) },
  ]);
  return world;
}

/** A group of daytwo's that EKS has failed to delete, and whose nodes still take pods. */
async function withUndeleted(workloads) {
  const world = await worldOf(cluster(), { workloads });
  await world.converge(withWeb());
  world.inject({ action: "DeleteNodegroup", kind: "fail-update", times: 1 });
  await world.eks.deleteNodegroup(names("web"));
  world.pass(60_000);
  return world;
}

test("a group that failed to be created is discarded and made again, with the role that it had", async () => {
  const world = await afterFailure();
  const plan = await world.plan(withNew());

  expect(idsOf(plan)).toEqual(REMADE);
  expect(plan.steps[0].notes.join(" ")).toMatch(/is CREATE_FAILED.* runs no pods.* role \S+ stays/);
  expect((await world.retry()).status).toBe("succeeded");

  expect([(await world.group("new")).status, count(world, "CreateRole")]).toEqual(["ACTIVE", 1]);
});

test("a failed group goes before an upgrade, and so does a role that the file no longer calls for", async () => {
  const world = await afterFailure();
  const RoleName = (await world.group("new")).nodeRole.split("/").at(-1);
  const file = withNew({ iam: { withAddonPolicies: { ebs: true } }, instanceType: "c5.large" }, { version: "1.34" });

  expect(idsOf(await world.plan(file))).toEqual([REMADE[0], "cluster.upgrade:prod", REMADE[1]]);
  await world.converge(file);

  await expect(world.iam.getRole({ RoleName })).rejects.toThrow("cannot be found");
});

test("a wreck is refused if it runs pods, or if they cannot be read", async () => {
  const world = await withUndeleted([deployment("api", 1)]);

  expect(await world.refusals(withWeb())).toEqual([
    expect.stringMatching(/DELETE_FAILED.* runs .*shop\/api-.*kubectl drain/),
  ]);
  world.inject({ action: "list pods", kind: "deny" });
  expect(await world.refusals(withWeb())).toEqual([expect.stringContaining("could not be read")]);
});

test("a wreck that daytwo did not make is refused", async () => {
  const world = await worldOf(withWeb());
  world.inject({ action: "DeleteNodegroup", kind: "fail-update" });
  await world.eks.deleteNodegroup(names("web"));
  world.pass(60_000);

  expect(await world.refusals(withWeb())).toEqual([expect.stringMatching(/did not make it.*delete-nodegroup/)]);
});

test("a creation under way is adopted, and the file's other changes follow it", async () => {
  const world = await worldOf(withWeb());
  const release = world.inject({ action: "CreateNodegroup", kind: "stall-update" });
  await cancelTaskset(world.context, (await dieAt(world, await world.submit(withNew()), "CreateNodegroup")).id);
  const file = withNew({ labels: { a: "1" } });

  expect(idsOf(await world.plan(file))).toEqual(["nodegroup.create:new", "nodegroup.config:new"]);
  await world.converge(file, { onProgress: ({ tasks }) => tasks[0].detail && release() });

  expect(await world.group("new")).toMatchObject({ status: "ACTIVE", labels: { a: "1" } });
});

test("a deletion under way is waited out, whatever pods it takes, and the group's stack is left alone", async () => {
  const world = await worldOf(withWeb(), { workloads: [deployment("api", 1)] });
  await world.eks.deleteNodegroup(names("web"));

  expect((await world.plan(withWeb())).steps[0].notes).toContainEqual(expect.stringMatching(/^Keep eksctl-/));
  await world.converge(withWeb());

  expect([(await world.group("web")).status, await cordoned(world)]).toEqual(["ACTIVE", []]);
  expect([count(world, "DeleteNodegroup"), count(world, "DeleteStack")]).toEqual([1, 0]);
});
