import { expect, test } from "vitest";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { deleteScalingGroup } from "../../src/operations/remove-group/scaling-group.ts";
import { count } from "../support/draining.ts";
import { dieAt } from "../support/dying.ts";
import { inMode, ownWorldOf, webAnd } from "../support/own-groups.ts";

test("a new group whose role is deleted after it got its access entry gets a new entry with the new role", async () => {
  const world = await ownWorldOf(webAnd(undefined, inMode("API")));
  const id = await world.submit(webAnd({}, inMode("API")));
  await dieAt(world, id, "CreateLaunchTemplate");
  const { roles, instanceProfiles } = world.cloud;
  for (const records of [roles, instanceProfiles]) {
    for (const name of [...records.keys()].filter((each) => each.includes("daytwo-"))) records.delete(name);
  }
  world.pass(60_000);

  expect((await runTaskset(world.newContext(), id)).status).toBe("succeeded");
  expect([count(world, "CreateRole"), count(world, "DeleteAccessEntry")]).toEqual([2, 1]);
});

test("an Auto Scaling group that has gone since it was read counts as deleted", async () => {
  const world = await ownWorldOf(webAnd());
  const context = { ...(await world.context.reach({ name: "prod" })), memo: {}, remember: async () => {} };

  expect(await deleteScalingGroup(context, { AutoScalingGroupName: "gone", MaxSize: 0 })).toBeUndefined();
  expect(world.changes()).toEqual(["DeleteAutoScalingGroup"]);
});
