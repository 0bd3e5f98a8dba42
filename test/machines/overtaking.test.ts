import { describe, expect, test } from "vitest";
import { cordoned, count, FIVE, marked, THREE } from "../support/draining.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { overtaken, saying, updatesOf } from "../support/machines.ts";
import { API, ownWorld, withOwn } from "../support/self-managed.ts";
import { statusesOf, worldOf } from "../support/world.ts";

// A second machine, with an empty database, applies the same file while the first is somewhere in the middle of it.

const OPTIONS = { workloads: API, updateTimeMs: 8000 };
const done = (id) => (taskset) => statusesOf(taskset)[id] === "succeeded";

async function expectFinished(world, file, { taskset, plan }, options = {}) {
  expect(plan.verdict).toBe("safe");
  expect(taskset.tasks.filter(({ status }) => status !== "succeeded")).toEqual([]);
  expect((await world.plan(file, options)).steps).toEqual([]);
  expect([await cordoned(world), await marked(world)]).toEqual([[], []]);
  expect(await world.kube.phases("api")).toEqual(Array(4).fill("Running"));
}

describe.each([
  ["dead", false],
  ["alive", true],
])("with the first machine %s, the second finishes", (_, alive) => {
  test.each([/^EKS update/, /1 of 2 nodes/])("a managed roll that says %s", async (pattern) => {
    const world = await worldOf(withWeb({ version: "1.32" }), OPTIONS);
    const file = withWeb({ version: "1.33" });

    const second = await overtaken(world, file, { alive, when: saying(pattern) });

    await expectFinished(world, file, second);
    expect(second.said()).toContain("adopted EKS update");
    expect(count(world, "UpdateNodegroupVersion")).toBe(1);
  });

  test.each(["cluster.upgrade:prod", "nodegroup.roll:a"])("a cluster's upgrade, from within %s", async (id) => {
    const at = (version) =>
      cluster({ version, managedNodeGroups: ["a", "b"].map((name) => group(name, { version, desiredCapacity: 1 })) });
    const world = await worldOf(at("1.33"), OPTIONS);

    const second = await overtaken(world, at("1.34"), { alive, when: saying(/^EKS update/, id) });

    await expectFinished(world, at("1.34"), second);
    const updates = [{}, { nodegroupName: "a" }, { nodegroupName: "b" }].map((scope) => updatesOf(world, scope));
    expect((await Promise.all(updates)).map(({ length }) => length)).toEqual([1, 1, 1]);
  });

  test.each([/launching a new instance/, /is empty/])("a self-managed roll that says %s", async (pattern) => {
    const world = await ownWorld(withOwn({ version: "1.32" }), OPTIONS);
    const file = withOwn({ version: "1.33" });

    const second = await overtaken(world, file, { alive, when: saying(pattern) });

    await expectFinished(world, file, second);
    await world.expectAtRest(2, 4);
    expect(second.said()).toContain("of another machine is draining");
    expect([await world.minors(), count(world, "CreateLaunchTemplateVersion")]).toEqual([["1.33", "1.33"], 1]);
  });

  test.each([
    ["in its drain", saying(/node 1 of 2/)],
    ["between its drain and the removal", saying(/^EKS update/)],
  ])("a scale-down, from %s", async (_, when) => {
    const world = await worldOf(FIVE, OPTIONS);

    await expectFinished(world, THREE, await overtaken(world, THREE, { alive, when }));

    expect([(await world.kube.nodes()).length, count(world, "TerminateInstanceInAutoScalingGroup")]).toEqual([3, 2]);
  });

  test.each([
    ["the bridge's creation", saying(/starting the nodes/)],
    ["the drain", saying(/node 1 of 2/, "nodegroup.drain:web")],
    ["the deletion", saying(/deleting/)],
    ["the new group's start", done("nodegroup.create:web")],
  ])("a replacement, from %s", async (_, when) => {
    const world = await worldOf(withWeb({ instanceTypes: ["m5.large"] }), OPTIONS);
    const [file, options] = [withWeb({ instanceTypes: ["m5.xlarge"] }), { allowReplace: true }];

    await expectFinished(world, file, await overtaken(world, file, { alive, when, ...options }), options);

    expect((await world.eks.listNodegroups({ clusterName: "prod" })).nodegroups).toEqual(["web"]);
  });
});
