import { EKS } from "@aws-sdk/client-eks";
import { startSandbox } from "../../src/sandbox/index.ts";
import { intercept } from "./interception.ts";
import { Violation } from "./invariants.ts";
import { Network } from "./network.ts";
import { randomFrom } from "./random.ts";
import { drawScenario } from "./scenario.ts";
import { Scheduler } from "./scheduler.ts";
import { Troubles } from "./troubles.ts";
import { World } from "./world.ts";

/** Long enough for AWS to finish whatever it can. */
const REST_MS = 30 * 60_000;

let warm;

/** What a Node process does only once, and by real I/O: making the certificate, and reading the SDK's settings. */
async function warmUp() {
  const sandbox = await startSandbox({ clusters: [] });
  await new EKS({ endpoint: sandbox.endpoint, region: "us-west-2" }).listClusters({});
  await sandbox.close();
}

async function play(world, random) {
  const { scenario, invariants } = world;
  await world.start(scenario.pods === "slow" ? random.between(2000, 25_000) : 0);
  const { machines } = world;
  const troubles = new Troubles(world, random);
  const run = async (machine, command, afterMs = 0) => {
    const process = world.launch(machine, command, afterMs);
    await world.settle();
    return process.outcome;
  };

  if (random.chance(0.15)) world.launch(random.pick(machines), "apply", random.between(0, 200));
  await run(machines[0], "apply");

  world.log("-- Nobody comes any more, but for the reaper. What hangs still hangs.");
  troubles.stop();
  for (const machine of machines) if (machine.active.length > 0) await run(machine, "reap", scenario.expiry + REST_MS);
  invariants.expectEnded();
  await world.settle();

  world.log("-- The faults are over.");
  troubles.mend();
  const machine = random.pick(machines);
  const first = await run(machine, "apply", REST_MS);
  invariants.expectConverged(first.status === "succeeded" ? await run(machine, "apply") : first);
  await world.settle();
}

async function simulateOnce(seed) {
  const scenario = drawScenario(randomFrom(`scenario ${seed}`));
  const scheduler = new Scheduler();
  const network = new Network(scheduler, randomFrom(`network ${seed}`));
  const world = new World(scenario, scheduler, network);
  const restore = intercept(scheduler, network, randomFrom(`daytwo ${seed}`));
  const { edits, pods, expiry, updateTimeMs, options } = scenario;
  world.log(JSON.stringify({ seed, edits, pods, expiry, updateTimeMs, options }));
  let failure;
  try {
    await play(world, randomFrom(`troubles ${seed}`));
  } catch (error) {
    failure = error instanceof Violation ? error.message : error.stack;
  } finally {
    restore();
    await world.close();
  }
  const happenings = [...edits.map((edit) => `edit: ${edit}`), `pods: ${pods}`, ...world.happenings];
  return { seed, failure, happenings, trace: world.trace, steps: world.steps };
}

/** Plays one seed. `failure` names the invariant that it broke, if any. */
export async function simulate(seed) {
  warm ??= warmUp();
  await warm;
  return simulateOnce(seed);
}
