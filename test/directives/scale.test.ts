import { describe, expect, test } from "vitest";
import { submit } from "../../src/engine/apply.ts";
import { planScaling } from "../../src/engine/scale.ts";
import { listTasksets, runTaskset } from "../../src/engine/tasksets.ts";
import { budget, deployment, NEVER_READY } from "../sandbox/manifests.ts";
import { cordoned, ONE_AT_A_TIME, STUCK } from "../support/draining.ts";
import { cluster, group, scratch, withWeb } from "../support/files.ts";
import { withOwn } from "../support/self-managed.ts";
import { desiredOf, idsOf, statusesOf } from "../support/world.ts";
import { ISSUE, OLD, system, terminalWith } from "./terminal.ts";

const statuses = ({ results }) => results.map(({ status }) => status);

test("a scale-up asks nothing, and changes only the size of the group that it names", async () => {
  const fields = { releaseVersion: OLD, labels: { pool: "web" } };
  const world = await terminalWith(cluster({ managedNodeGroups: [group("ng-1", fields), group("ng-10", fields)] }));

  const { code, data } = await world.nodegroup("scale prod ng-1 --desired 4 --wait");

  expect([code, statusesOf(data)]).toEqual([0, { "nodegroup.scale:ng-1": "succeeded" }]);
  expect(data.readiness).toEqual({ ready: 4, desired: 4 });
  expect(world.changes()).toEqual(["UpdateNodegroupConfig"]);
  expect([await world.sizes("ng-1"), await world.sizes("ng-10")]).toEqual([
    [1, 4, 4],
    [1, 2, 4],
  ]);
  expect(await world.group("ng-1")).toMatchObject(fields);
});

test("bad sizes and parts of names are turned down, in a dry run too", async () => {
  const world = await terminalWith(withWeb());
  const cases = [
    ["prod web", 1, "Give a size"],
    ["prod web --desired -1", 1, "Give a whole number from 0 to 5000"],
    ["prod web --min 3 --desired 2 -d", 1, "--min 3 is more than --desired 2"],
    ["prod web --min 3 --max 2", 1, "--min 3 is more than --max 2"],
    ["prod web --desired 5 -d", 3, "5 is more than the group's present maximum, 4. Add --max 5"],
    ["prod we --desired 3", 1, "prod has no node group we. Its groups are: web."],
    ["pro web --desired 3", 1, "pro "],
  ];

  for (const [line, code, words] of cases) {
    expect(await world.nodegroup(`scale ${line}`)).toMatchObject({ code, stderr: expect.stringContaining(words) });
  }

  expect(world.changes()).toEqual([]);
});

test("a scale-down needs consent, lists its budgets, and evicts before it terminates", async () => {
  const world = await terminalWith(withWeb({ desiredCapacity: 3 }), { workloads: ONE_AT_A_TIME });

  const { code, data } = await world.nodegroup("scale prod web --desired 2 --check-pdbs");

  expect([code, idsOf(data)]).toEqual([1, ["nodegroup.drain:web", "nodegroup.scale:web"]]);
  expect(data.budgets).toMatchObject([{ namespace: "shop", name: "api", disruptionsAllowed: 1, expectedPods: 4 }]);
  expect(data.error).toContain("add --yes");
  expect(world.changes()).toEqual([]);

  expect((await world.nodegroup("scale prod web --desired 2 --yes")).code).toBe(0);

  expect(world.changes().filter((action) => /evict|Terminate/.test(action))).toEqual([
    "create pods/eviction",
    "TerminateInstanceInAutoScalingGroup",
  ]);
  expect(await world.sizes()).toEqual([1, 2, 4]);
  expect(await world.kube.phases("api")).toEqual(Array(4).fill("Running"));
});

test("a budget stops the scale-down of the group that runs its pods, and of no other", async () => {
  const pinned = deployment("mesh", 1, { nodeSelector: { pool: "web" } });
  const managedNodeGroups = [group("web", { labels: { pool: "web" } }), group("idle", { desiredCapacity: 1 })];
  const world = await terminalWith(cluster({ managedNodeGroups }), {
    workloads: [pinned, budget("mesh", { minAvailable: 1 })],
  });

  const stopped = await world.nodegroup("scale prod web --desired 0 --min 0 --check-pdbs -y");
  expect(stopped).toMatchObject({ code: 3, data: { verdict: "blocked", budgets: [{ name: "mesh" }] } });

  const emptied = await world.nodegroup("scale prod idle --desired 0 --min 0 --check-pdbs --dry-run");
  expect(emptied).toMatchObject({ code: 0, data: { verdict: "safe", budgets: [] } });
  expect(world.changes()).toEqual([]);
});

test("a bound alone moves the size only as far as it must, and an autoscaler does not overrule --desired", async () => {
  const world = await terminalWith(withWeb({ tags: { "k8s.io/cluster-autoscaler/enabled": "true" } }));

  await world.nodegroup("scale prod web --min 3 --max 6");
  expect(await world.sizes()).toEqual([3, 3, 6]);
  const { stderr } = await world.nodegroup("scale prod web --desired 5");

  expect(await world.sizes()).toEqual([3, 5, 6]);
  expect(stderr).toContain("An autoscaler may change the size of web again.");
});

test("a self-managed group is drained down to a new maximum, even of zero", async () => {
  const world = await terminalWith(withOwn({ desiredCapacity: 1 }));

  const { data } = await world.nodegroup("scale prod own --min 0 --max 0 -y --wait");

  expect(statusesOf(data)).toEqual({ "nodegroup.drain:own": "succeeded", "nodegroup.scale:own": "succeeded" });
  expect([data.readiness, (await world.kube.nodes()).length]).toEqual([{ ready: 0, desired: 0 }, 0]);
});

test("bad health stops a scale-down, but never a scale-up", async () => {
  const world = await terminalWith(withWeb());
  world.stateOf("web").issues = [ISSUE];

  const down = await world.nodegroup("scale prod web --desired 1 --health-check -y");
  expect(down).toMatchObject({ code: 3, data: { error: expect.stringContaining("No access.") } });
  expect(world.changes()).toEqual([]);

  const up = await world.nodegroup("scale prod web --desired 3 --health-check --wait");
  expect([up.code, up.data.health.before.decision, await world.sizes()]).toEqual([0, "BLOCK", [1, 3, 4]]);
});

test("a cluster with no nodes scales up under --health-check, which shows the cure", async () => {
  const world = await terminalWith(withWeb({ minSize: 0, desiredCapacity: 0 }), { workloads: [system("dns", 2)] });

  const { code, data } = await world.nodegroup("scale prod web --desired 2 --health-check --wait");

  expect([code, statuses(data.health.before), statuses(data.health.after)]).toEqual([
    0,
    ["PASS", "PASS", "FAIL"],
    ["PASS", "PASS", "PASS"],
  ]);
});

test("health that has got worse fails the command, though the size is set", async () => {
  const agents = { ...system("agent", undefined, { annotations: NEVER_READY }), kind: "DaemonSet" };
  const world = await terminalWith(withWeb({ minSize: 0, desiredCapacity: 0 }), { workloads: [agents] });

  const { code, data } = await world.nodegroup("scale prod web --desired 2 --health-check --wait");

  expect([code, data.status]).toEqual([1, "succeeded"]);
  expect(data.error).toContain("has got worse. Critical Workloads: 0 of 2 pods in kube-system Ready.");
});

test("--wait goes by Ready nodes, and for as long as --timeout says", async () => {
  const world = await terminalWith(withWeb());
  await world.setReady(false, 1);
  const began = world.clock.now();
  const hurry = (line) => line.includes("2 of 3 nodes Ready") && world.pass(295_000);

  const { code, data } = await world.nodegroup("scale prod web --desired 3 --wait --timeout 5m", hurry);

  expect([code, data.status, data.readiness]).toEqual([1, "succeeded", { ready: 2, desired: 3 }]);
  expect(data.error).toContain("2 of 3 nodes are Ready.");
  expect(world.clock.now() - began).toBe(300_000);
});

test("--wait ends once something else has lowered the size again", async () => {
  const world = await terminalWith(withWeb());
  await world.setReady(false, 1);
  const lower = (line) => {
    const scaling = world.stateOf("web").autoScalingGroup;
    if (line.includes("2 of 3 nodes Ready")) scaling.sizes = { ...scaling.sizes, desiredSize: 2 };
  };

  const { code, data } = await world.nodegroup("scale prod web --desired 3 --wait", lower);

  expect([code, data.error]).toEqual([1, expect.stringContaining("has set the size of web to 2 since")]);
});

test("at --timeout a drain is cancelled, its nodes are given back, and none is removed", async () => {
  const world = await terminalWith(withWeb({ minSize: 0 }), { workloads: STUCK });
  world.onRequest(({ action }) => action === "create pods/eviction" && world.pass(60_000));

  const { code, data } = await world.nodegroup("scale prod web --desired 0 -y --accept all --timeout 2m");

  expect([code, data.reason]).toEqual([1, "It was cancelled, since it had not ended within the timeout."]);
  expect(statusesOf(data)).toEqual({ "nodegroup.drain:web": "cancelled", "nodegroup.scale:web": "skipped" });
  expect([await cordoned(world), await world.sizes()]).toEqual([[], [0, 2, 4]]);
  expect(await listTasksets(world.context, { active: true })).toEqual([]);
});

test("a scaling that has failed is retried, with nothing else", async () => {
  const world = await terminalWith(withWeb({ releaseVersion: OLD }));
  world.inject({ kind: "fail-update", action: "UpdateNodegroupConfig", times: 1 });

  const { code, data } = await world.nodegroup("scale prod web --desired 3");
  expect([code, data.status, await world.sizes()]).toEqual([1, "failed", [1, 2, 4]]);

  expect(statusesOf(await world.retry(data.id))).toEqual({ "nodegroup.scale:web": "succeeded" });
  expect(await world.sizes()).toEqual([1, 3, 4]);
});

test("--kubeconfig is read by the named cluster's context, not by the current one", async () => {
  const clusters = [withWeb({ desiredCapacity: 1 }, { metadata: { name: "dev" } }), withWeb()].map(desiredOf);
  const world = await terminalWith(withWeb(), { clusters });
  const file = scratch().write("kubeconfig", world.kubeconfig);
  expect(world.kubeconfig).toMatch(/current-context"?: "?dev/);

  const { data } = await world.nodegroup(`scale prod web --desired 3 --health-check -d --kubeconfig ${file}`);

  expect(data.health.before.results[1].message).toBe("2 of 2 nodes Ready.");
});

const changeBounds = {
  managed: (world, minSize, maxSize) =>
    world.eks.updateNodegroupConfig({ clusterName: "prod", nodegroupName: "web", scalingConfig: { minSize, maxSize } }),
  "self-managed": async (world, MinSize, MaxSize) => {
    const { AutoScalingGroupName } = await scalingGroupIn(world);
    await world.autoScaling.updateAutoScalingGroup({ AutoScalingGroupName, MinSize, MaxSize });
  },
};
const scalingGroupIn = async (world) => (await world.autoScaling.describeAutoScalingGroups({})).AutoScalingGroups[0];

describe.each(["managed", "self-managed"])("bounds that someone gives a %s group after the plan", (kind) => {
  async function scaleWhile(desired, minSize, maxSize) {
    const world = await terminalWith(
      cluster({ [kind === "managed" ? "managedNodeGroups" : "nodeGroups"]: [group("web")] }),
    );
    const { plan } = await planScaling(world.context, { name: "prod" }, "web", { desired });
    const id = await submit(world.context, plan, {});
    await changeBounds[kind](world, minSize, maxSize);
    const { tasks } = await runTaskset(world.context, id);
    const { MinSize, DesiredCapacity, MaxSize } = await scalingGroupIn(world);
    return { sizes: [MinSize, DesiredCapacity, MaxSize], error: tasks.at(-1).error, cordoned: await cordoned(world) };
  }

  test("stay", async () => {
    expect(await scaleWhile(3, 2, 20)).toEqual({ sizes: [2, 3, 20], error: null, cordoned: [] });
  });

  test("fail a step that does not fit them, and its nodes are given back", async () => {
    const error = expect.stringContaining("have become 2 to 20 since the plan");
    expect(await scaleWhile(1, 2, 20)).toEqual({ sizes: [2, 2, 20], error, cordoned: [] });
  });
});

test("--timeout covers the reading too", async () => {
  const world = await terminalWith(withWeb());
  world.inject({ kind: "hang", action: "ListAddons" });

  for (const line of ["scale prod web --desired 3", "upgrade prod -y"]) {
    const { code, data } = await world.nodegroup(`${line} --timeout 300ms`);
    expect([code, data.error]).toEqual([1, expect.stringContaining("was not read in time")]);
  }

  expect(world.changes()).toEqual([]);
});

test("a scale-up does not wait long for a health check that hangs", async () => {
  const world = await terminalWith(withWeb());
  world.inject({ kind: "hang", action: "list nodes", times: 1 });

  const { code, data } = await world.nodegroup("scale prod web --desired 3 --health-check");

  expect([code, await world.sizes()]).toEqual([0, [1, 3, 4]]);
  expect(data.health.before.results[1]).toMatchObject({
    skipped: true,
    details: ["Kubernetes did not answer in time."],
  });
});
