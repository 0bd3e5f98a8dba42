import { expect, test } from "vitest";
import { submit } from "../../src/engine/apply.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { applyAndDie, madeIn, OPTIONS, reap, tracesIn, worldBefore } from "./stalling.ts";

export const FULL = process.env.CRASH_MATRIX === "full";

/** These have two steps on one target. Once begun, a placement is planned as a blueprint, and Spot as a roll. */
function workOf({ operation, target, changes }) {
  const which = /encryption|endpoints/.test(operation) ? changes[0].field : "";
  return `${operation.replace("placement", "blueprint").replace("spot", "roll")} ${target} ${which}`;
}

/**
 * The calls to die at, counted from 1. Unless all are asked for, they leave out a Lease's, and those of a kind that
 * came before: anywhere or, with `repeats`, just before.
 */
function pointsIn(calls, repeats) {
  const all = calls.map((action, index) => ({ action, nth: index + 1 }));
  if (FULL) return all;
  return all
    .filter(({ action }) => !action.endsWith(" leases"))
    .filter(({ action }, at, rest) => {
      const earlier = rest.slice(repeats ? Math.max(0, at - 1) : 0, at);
      return at === rest.length - 1 || earlier.every((each) => each.action !== action);
    });
}

async function reapedAfter(nth, { files, workloads, options }) {
  const world = await worldBefore(files(), { workloads });
  const before = madeIn(world);
  const { died, calls } = await applyAndDie(world, nth, options);
  expect(died).toBe(true);

  const { status, tasks } = await reap(world);

  const reaped = tasks.filter(({ reaping }) => reaping);
  const story = `Died at call ${nth}, ${calls.at(-1)}: ${reaped.map((task) => `${task.id} ${task.status} ${JSON.stringify(task.reaping)}`).join("\n")}`;
  expect(reaped, story).not.toEqual([]);
  expect(story).not.toContain("could not be settled");
  expect(await tracesIn(world), story).toEqual([]);

  // The next plan is the judge of what has landed. A drain whose nodes were given back has to be done again.
  const plan = await world.plan(world.file, { ...OPTIONS, ...options });
  const { steps } = plan;
  for (const task of reaped.filter(({ operation, startedAt }) => operation !== "nodegroup.drain" && startedAt)) {
    expect(task.status, story).toBe(steps.map(workOf).includes(workOf(task)) ? "reaped" : "succeeded");
  }
  expect(status, story).toBe(steps.length > 0 ? "reaped" : "succeeded");
  if (
    tasks.every((task) =>
      task.operation === "nodegroup.create" ? task.status !== "succeeded" : task.status === "skipped",
    )
  ) {
    expect(madeIn(world), story).toEqual(before);
  }

  if (steps.length > 0) {
    expect((await runTaskset(world.context, await submit(world.context, plan))).status, story).toBe("succeeded");
    expect((await world.plan(world.file, { ...OPTIONS, ...options })).steps, story).toEqual([]);
  }
  expect(await tracesIn(world), story).toEqual([]);
  await world.close();
}

export function reapedAtEveryCall(cases, { repeats = false } = {}) {
  test.for(Object.keys(cases))(
    "%s is reaped truthfully wherever its worker dies",
    { timeout: 3_600_000 },
    async (name) => {
      const { files, workloads, options } = cases[name];
      const points = pointsIn(
        (await applyAndDie(await worldBefore(files(), { workloads }), "never", options)).calls,
        repeats,
      );
      for (const { nth } of points) await reapedAfter(nth, { files, workloads, options });
      expect(points).not.toEqual([]);
    },
  );
}
