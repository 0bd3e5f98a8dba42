import { GetCallerIdentityCommand } from "@aws-sdk/client-sts";
import { expect, test, vi } from "vitest";
import { Fleet } from "../../src/engine/fleet.ts";
import { Lookups } from "../../src/fleet/lookups.ts";
import { cluster } from "../support/files.ts";
import { ownFleet, sharedFleet } from "./fleet.ts";

const loader = () => vi.fn(async (keys) => new Map(keys.map((key) => [key, key.toUpperCase()])));

test("lookups in flight are shared, key by key", async () => {
  const [lookups, load] = [new Lookups(), loader()];
  const found = await Promise.all([lookups.all("s", ["a", "b", "a"], load), lookups.all("s", ["b", "c"], load)]);
  expect(found.map(Object.fromEntries)).toEqual([
    { a: "A", b: "B" },
    { b: "B", c: "C" },
  ]);
  expect(load.mock.calls).toEqual([[["a", "b"]], [["c"]]]);
});

test.each([
  [300_000, 1],
  [300_001, 2],
])("after %d ms, an answer has been loaded %d times", async (later, times) => {
  let now = 1;
  const [lookups, load] = [new Lookups(() => now), loader()];
  await lookups.all("s", ["a"], load);
  now += later;
  await lookups.all("s", ["a"], load);
  expect(load).toHaveBeenCalledTimes(times);
});

test("a failure is not kept", async () => {
  const lookups = new Lookups();
  await expect(lookups.all("s", ["a"], () => Promise.reject(new Error("Down.")))).rejects.toThrow("Down.");
  expect((await lookups.all("s", ["a"], loader())).get("a")).toBe("A");
});

const world = sharedFleet([
  cluster(),
  cluster({ metadata: { name: "dev" } }),
  cluster({ metadata: { region: "eu-west-1" } }),
]);
const lookUp =
  (load) =>
  ({ site }) =>
    site.shared("thing", ["a"], load).then((found) => found.get("a"));
const answering = (value) => lookUp(async () => new Map([["a", value]]));

test("clusters share answers only within an account and a region", async () => {
  const other = await ownFleet([cluster({ metadata: { annotations: { "daytwo.io/account": "444455556666" } } })]);
  const fleet = new Fleet({ region: "us-west-2", clock: world.clock });
  // A profile stands for each account's endpoint.
  fleet.connect = ({ profile, region }) => (profile ? other : world).fleet().connect({ region });

  expect([
    await fleet.visit("prod", answering("first")),
    await fleet.visit("dev", answering("second")),
    await fleet.visit("prod", answering("third"), { region: "eu-west-1" }),
    await fleet.visit("prod", answering("fourth"), { profile: "other" }),
  ]).toEqual(["first", "first", "third", "fourth"]);
});

test("a caller that gives up does not fail another that waits for its lookup", async () => {
  const [fleet, first] = [world.fleet(), new AbortController()];
  const load = async ({ sts }) => {
    first.abort(new Error("Never mind."));
    return new Map([["a", (await sts.send(new GetCallerIdentityCommand({}))).Account]]);
  };

  await expect(fleet.visit("prod", lookUp(load), { signal: first.signal })).rejects.toThrow("Never mind.");

  expect(await fleet.visit("prod", answering("loaded again"))).toBe("111122223333");
});
