import { expect, test } from "vitest";
import { reapTasksets } from "../../src/engine/reaper.ts";
import { showTaskset } from "../../src/engine/tasksets.ts";
import { budget, deployment } from "../sandbox/manifests.ts";
import { count } from "../support/draining.ts";
import { withWeb } from "../support/files.ts";
import { HOUR, MINUTE, machineOf, saying, updatesOf } from "../support/machines.ts";
import { ownWorld, withOwn } from "../support/self-managed.ts";
import { worldOf } from "../support/world.ts";

const EIGHT_HOURS = { updateTimeMs: 8 * HOUR };
const at = (version) => withWeb({ version, desiredCapacity: 3, maxSize: 20 });
const STARTED = saying(/^EKS update/);
const BUDGETS = "/apis/policy/v1/namespaces/shop/poddisruptionbudgets";
const LEFT = [
  ["a dead worker", { until: STARTED }],
  ["--no-wait", { detach: true }],
];

test("an eight-hour roll with a live worker counts its nodes, and is not reaped", async () => {
  const world = await worldOf(at("1.32"), EIGHT_HOURS);
  const machine = machineOf(world);
  const progress = new Set();
  // Time passes within a look, so that the worker is never late.
  world.onRequest(({ action }) => action === "DescribeUpdate" && world.pass(20 * MINUTE));

  const { status } = await machine.apply(at("1.33"), { onProgress: ({ progressAt }) => progress.add(progressAt) });

  expect(status).toBe("succeeded");
  expect(machine.said().match(/\d(?= of 3 nodes replaced)/g)).toEqual(["0", "1", "2", "3"]);
  // Its start, each node, and its end.
  expect(progress.size).toBe(5);
  expect(count(world, "DescribeScalingActivities")).toBeLessThan(3);
});

test.each(LEFT)("an eight-hour roll with %s is not reaped", async (_, options) => {
  const world = await worldOf(at("1.32"), EIGHT_HOURS);
  const machine = machineOf(world);
  const { id } = await machine.apply(at("1.33"), options);

  for (let hour = 1; hour <= 8; hour++) {
    world.pass(HOUR);
    expect(await reapTasksets(machine.context)).toEqual({ reaped: [], problems: [] });
  }

  expect([(await machine.run(id)).status, count(world, "UpdateNodegroupVersion")]).toEqual(["succeeded", 1]);
});

test.each(LEFT)(
  "with %s, a roll is reaped five hours after its last node, whatever new ones come and go, and the same apply adopts it",
  async (_, options) => {
    const world = await worldOf(at("1.32"), { ...EIGHT_HOURS, workloads: [deployment("mesh", 3)] });
    const machine = machineOf(world);
    const { id } = await machine.apply(at("1.33"), options);
    const [update] = await updatesOf(world, { nodegroupName: "web" });
    // The first node goes after a fifth of the time, and a budget then holds the others.
    world.pass(0.2 * 8 * HOUR);
    await world.kube.send("POST", BUDGETS, budget("mesh", { minAvailable: 3 }));
    for (const size of [10, 11, 12, 13]) {
      world.pass(HOUR);
      await world.autoscale("web", size);
      const { AutoScalingGroups } = await world.autoScaling.describeAutoScalingGroups({});
      const { InstanceId } = AutoScalingGroups[0].Instances.at(-1);
      await world.autoScaling.terminateInstanceInAutoScalingGroup({
        InstanceId,
        ShouldDecrementDesiredCapacity: false,
      });
      await showTaskset(machine.context, id);
    }

    world.pass(HOUR - MINUTE);
    expect((await reapTasksets(machine.context)).reaped).toEqual([]);
    world.pass(2 * MINUTE);
    const { reaped } = await reapTasksets(machine.context);

    expect(reaped).toMatchObject([
      { status: "reaped", tasks: [{ reaping: { did: [], inAws: `EKS update ${update}` } }] },
    ]);
    expect(reaped[0].tasks[0].reaping.found).toMatch(
      new RegExp(
        `^\\d of 3 nodes .* still old. No disruption .* shop/mesh-.* EKS goes on with update ${update}, which nothing can stop`,
      ),
    );
    const next = await machine.apply(withWeb({ version: "1.33", desiredCapacity: undefined, maxSize: 20 }), {
      until: saying(/^adopted.*shop\/mesh/),
    });
    await world.kube.send("DELETE", `${BUDGETS}/mesh`);
    world.pass(4 * HOUR);
    expect([(await machine.run(next.id)).status, count(world, "UpdateNodegroupVersion")]).toEqual(["succeeded", 1]);
  },
);

test("a live worker reaps a roll that replaces nothing, just after five hours", async () => {
  const world = await worldOf(at("1.32"));
  world.inject({ action: "UpdateNodegroupVersion", kind: "stall-update" });
  world.onRequest(({ action }) => action === "DescribeUpdate" && world.pass(19 * MINUTE));

  const { status, createdAt, finishedAt, tasks } = await machineOf(world).apply(at("1.33"));

  expect([status, tasks[0].reaping.found]).toEqual(["reaped", expect.stringMatching(/^3 of 3 nodes are still old/)]);
  expect((Date.parse(finishedAt) - Date.parse(createdAt)) / HOUR).toSatisfy((hours) => hours > 5 && hours < 6);
});

test("an eight-hour self-managed roll is not reaped", async () => {
  const world = await ownWorld(withOwn({ version: "1.32", desiredCapacity: 4 }));
  const machine = machineOf(world);
  const began = world.clock.now();
  // Each instance takes two hours to go.
  world.onRequest(({ action }) => action === "TerminateInstanceInAutoScalingGroup" && world.pass(2 * HOUR));

  const { status } = await machine.apply(withOwn({ version: "1.33", desiredCapacity: 4 }));

  expect([status, await world.minors()]).toEqual(["succeeded", Array(4).fill("1.33")]);
  expect(world.clock.now() - began).toBeGreaterThan(8 * HOUR);
});
