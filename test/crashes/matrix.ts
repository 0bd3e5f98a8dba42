import { Agent } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { submit } from "../../src/engine/apply.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { LEASE_MS } from "../../src/tasksets/lease.ts";
import { liveUntil } from "../support/mortal.ts";
import { worldOf } from "../support/world.ts";
import { endStateOf, leftoversIn } from "./end-state.ts";
import { pointNamer } from "./points.ts";

const FULL = process.env.CRASH_MATRIX === "full";
const OPTIONS = { prune: true, allowReplace: true };
/** Long enough that a process which takes over at once finds AWS still lagging, and then still at work. */
const UPDATE_MS = 70_000;
/** A worker looks no more often than this while it is changing something, and while it only waits. */
const [BUSY_MS, QUIET_MS] = [2500, 25_000];
/** Until the next process begins. After a day, idempotency tokens and Kubernetes Leases have lapsed. */
const GAPS = { "at once": LEASE_MS, "a day later": 25 * 3_600_000 };

/** Applies a case. `gapAfter` is asked at each effect, and if it names a gap, the process dies and another resumes. */
async function run({ does, files, workloads, plansAnew }, gapAfter, earlierPlan = undefined) {
  const [seed, ...earlier] = files();
  const file = earlier.pop();
  const world = await worldOf(seed, { workloads, updateTimeMs: UPDATE_MS, latencyMs: 0 });
  let quiet = false;
  world.onRequest(({ mutating, action }) => {
    quiet &&= !mutating || action.endsWith(" leases");
  });
  world.clock.sleep = async (ms) => {
    world.pass(Math.max(ms, quiet ? QUIET_MS : BUSY_MS));
    quiet = true;
  };
  for (const each of earlier) await world.apply(each, OPTIONS);
  const plan = (!plansAnew && earlierPlan) || (await world.plan(file, OPTIONS));
  const pods = await world.kube.pods("api");
  world.requests.length = 0;

  const [points, deaths, calls] = [[], [], []];
  const nameOf = pointNamer();
  let gap;
  const isFatal = (effect) => {
    if (effect.kind === "call") calls.push(effect);
    points.push(nameOf(effect));
    gap = gapAfter(points.at(-1), points.length);
    if (gap) deaths.push(`after ${points.at(-1) ?? `effect ${points.length}`}, resumed ${gap}`);
    return !!gap;
  };
  let life = await liveUntil(world, isFatal, async (context) => runTaskset(context, await submit(context, plan)));
  while (life.died) {
    world.pass(GAPS[gap]);
    life = await liveUntil(world, isFatal, (context) => runTaskset(context, undefined));
  }

  const story = `Died ${deaths.map((death) => death.slice(0, 300)).join("\nDied ") || "nowhere"}\n`;
  const { status, findings, tasks } = life.result;
  expect([status, ...findings, ...tasks.map(({ error }) => error)].filter(Boolean), story).toEqual(["succeeded"]);
  expect([...new Set(tasks.map(({ operation }) => operation))]).toEqual(does);
  const received = world.requests.filter(({ mutating }) => mutating);
  expect(calls.length, "every changing call is an effect").toBe(received.length);

  // Whatever was set off has time to show.
  world.pass(10 * UPDATE_MS);
  expect(await world.plan(file, OPTIONS), story).toMatchObject({ steps: [], refusals: [] });
  const asked = JSON.stringify([calls, await world.kube.pods("api")]);
  const unevicted = pods.filter(({ metadata }) => !asked.includes(`"${metadata.name}"`)).length;
  const state = [...(await endStateOf(world)), `${unevicted} pods went without an eviction by daytwo`];
  await world.close();
  return { plan, points, deaths, story, state };
}

/** Each point is owed a death with each gap. A run dies wherever one is still owed, and runs go on until none is. */
async function dieEverywhere(undisturbed, compare) {
  const owed = new Map();
  let [points, turn] = [[], 0];
  // A slow machine can change how parallel tasks interleave. A run with no death then shows which points there are.
  for (let run = undisturbed, surveys = 0; ; ) {
    if (run.deaths.length === 0) {
      expect(++surveys, `No run reaches ${points.join("\n")}`).toBeLessThan(5);
      points = run.points.filter(Boolean);
      for (const point of points) owed.set(point, owed.get(point) ?? Object.keys(GAPS));
    }
    points = points.filter((point) => owed.get(point).length > 0);
    if (points.length === 0) return;
    run = await compare((point) => (turn++ % 2 ? owed.get(point)?.pop() : owed.get(point)?.shift()));
  }
}

/** One death to a run, after each effect in turn, named or not. The gaps take turns. */
async function dieOnceEach({ points }, compare) {
  for (let fatal = 1; fatal <= points.length; fatal++) {
    const { deaths } = await compare((_, nth) => nth === fatal && Object.keys(GAPS)[fatal % 2]);
    // A heartbeat comes in real time, so on a busy machine a run may have a few effects fewer than another.
    if (deaths.length === 0) return;
  }
}

export function crashMatrix(cases) {
  // Each new process would shake hands with Kubernetes twenty times, which is a fifth of the cost.
  const { defaultMaxSockets } = Agent;
  beforeAll(() => void Object.assign(Agent, { defaultMaxSockets: 1 }));
  afterAll(() => void Object.assign(Agent, { defaultMaxSockets }));

  const timeout = FULL ? 3_600_000 : 600_000;
  test.for(Object.keys(cases))("%s ends the same wherever its worker dies", { timeout }, async (name) => {
    const undisturbed = await run(cases[name], () => undefined);
    expect(leftoversIn(undisturbed.state)).toEqual([]);
    let [runs, deaths] = [0, 0];
    await (FULL ? dieOnceEach : dieEverywhere)(undisturbed, async (gapAfter) => {
      const disturbed = await run(cases[name], gapAfter, undisturbed.plan);
      expect(disturbed.state, disturbed.story).toEqual(undisturbed.state);
      runs++;
      deaths += disturbed.deaths.length;
      return disturbed;
    });
    console.info(`${name}: ${undisturbed.points.length} effects, ${deaths} deaths in ${runs} runs`);
  });
}
