import { expect, test } from "vitest";
import { API, ownWorld, withOwn, ZONES } from "../support/self-managed.ts";
import { UPDATE_MS } from "../support/world.ts";

test("zones stay even between the terminations of a scale-down", async () => {
  const sized = (size) => withOwn({ desiredCapacity: size, maxSize: 5, availabilityZones: ZONES.slice(0, 2) });
  const world = await ownWorld(sized(3), { workloads: API });
  const ids = async () => (await world.scalingGroup()).Instances.map(({ InstanceId }) => InstanceId);
  const before = await ids();
  // That is time enough for Auto Scaling to rebalance.
  world.onRequest(({ action }) => action.startsWith("Terminate") && world.pass(UPDATE_MS));

  await world.converge(sized(1));

  expect(before).toEqual(expect.arrayContaining(await ids()));
});
