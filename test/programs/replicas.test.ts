import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { times } from "../store/fixture.ts";
import { startReplica } from "../support/replicas.ts";
import { eventually } from "../support/server.ts";
import { EVICTION, ROLL, stageWith } from "./replicas-stage.ts";
import { describeTrio } from "./replicas-trio.ts";

describeTrio("of which some fail", ["killed", "own-killed", "frozen", "own-frozen"], (trio) => {
  test("kill -9 of the working one hands a roll over, whether EKS drives it or daytwo", async () => {
    const goOn = trio.stallRolls();
    const killAt = async (name, action) => {
      const caught = await trio.catchAt(name, action);
      caught.worker.signal("SIGKILL");
      await caught.worker.ended;
      caught.release();
      return caught;
    };

    const all = [await killAt("killed", ROLL), await killAt("own-killed", EVICTION)];

    await trio.expectHandedOver(...all);
    goOn();
    await trio.expectRolledOnce(...all);
  });

  test("one that is frozen is relieved, and changes nothing when it wakes", async () => {
    const { stage, rowsOn } = trio;
    const freezeAt = async (name, action) => {
      const caught = await trio.catchAt(name, action);
      trio.freeze(caught.worker);
      caught.release();
      return caught;
    };
    const everything = async () => [stage.changes.length, await rowsOn("frozen"), await rowsOn("own-frozen")];
    const turnsOf = async (replica) =>
      /^daytwo_advance_duration_seconds_count (\d+)/m.exec((await stage.api(replica).get("/metrics")).body)[1];

    // The first has decided on the roll, and this is its last look before it asks for that.
    const all = [await freezeAt("frozen", "ListUpdates"), await freezeAt("own-frozen", EVICTION)];
    await trio.expectHandedOver(...all);
    await trio.expectRolledOnce(...all);
    const before = await everything();
    trio.thaw();

    // Each has come to the end of what it was doing once it has counted no further turn for a second.
    await eventually(async () => {
      const turns = () => Promise.all(all.map(({ worker }) => turnsOf(worker)));
      expect(await turns()).toEqual(await setTimeout(1000).then(turns));
    });
    expect(await everything()).toEqual(before);
  });

  test("one with another key does not start", async () => {
    const starting = startReplica({ ...trio.stage.env, DAYTWO_KEY: "another key, which is just as long" });

    await expect(starting).rejects.toThrow(/ended with 1: .*first served with another key/s);
  });
});

describeTrio(
  "in good health",
  ["crowded", "own-keyed", "fast", "own-fast", "crash", "own-crash", "own-term"],
  (trio) => {
    test("fifty applies at once start one taskset, and those with one key all get theirs", async () => {
      const { stage, replicas, rowsOn } = trio;
      const goOn = trio.stallRolls();
      const crowd = (size, name, headers) => times(size, (index) => stage.roll(replicas[index % 3], name, headers));

      const plain = await crowd(50, "crowded", {});
      const keyed = await crowd(9, "own-keyed", { "idempotency-key": "one" });

      const [[crowded, ...more], [withKey, ...others]] = [await rowsOn("crowded"), await rowsOn("own-keyed")];
      expect([more, others]).toEqual([[], []]);
      const why = plain.find(({ status }) => status !== 202 && status !== 409)?.body.error;
      expect(plain.map(({ status }) => status).sort(), why).toEqual([202, ...Array(49).fill(409)]);
      expect(keyed.map(({ status, body }) => [status, body.id])).toEqual(Array(9).fill([202, withKey.id]));
      goOn();
      await trio.expectRolledOnce({ id: crowded.id, name: "crowded" }, { id: withKey.id, name: "own-keyed" });
    });

    test("outlive a restart of PostgreSQL and a crash of it, and the rolls go on", async () => {
      const { stage, replicas, postgres } = trio;
      const goOn = trio.stallRolls();
      const statuses = (path) => Promise.all(replicas.map(async (each) => (await stage.api(each).get(path)).status));
      const restartUnder = async (name, signal) => {
        const both = await Promise.all([trio.catchAt(name, ROLL), trio.catchAt(`own-${name}`, EVICTION)]);
        await postgres.stop(signal);
        for (const { release } of both) release();
        try {
          await eventually(async () => expect(await statuses("/readyz")).toEqual([503, 503, 503]), 10_000);
          expect(await statuses("/healthz")).toEqual([200, 200, 200]);
          expect((await stage.api(trio.live()).get("tasksets")).status).toBe(503);
        } finally {
          await postgres.start();
        }
        await eventually(async () => expect(await statuses("/readyz")).toEqual([200, 200, 200]), 10_000);
        return both;
      };

      const all = [...(await restartUnder("fast", "SIGINT")), ...(await restartUnder("crash", "SIGQUIT"))];

      await trio.expectHandedOver(...all);
      goOn();
      await trio.expectRolledOnce(...all);
    });

    test("a slow call keeps its lease, and after SIGTERM is seen through before the rest is handed over", async () => {
      const caught = await trio.catchAt("own-term", EVICTION);
      const [{ fence }] = await trio.rowsOn("own-term");

      caught.worker.signal("SIGTERM");
      // Two sweeps, in which a replica that went by its own clock would take over.
      await setTimeout(4500);
      expect([caught.worker.isAlive(), (await trio.rowsOn("own-term"))[0].fence]).toEqual([true, fence]);
      caught.release();

      expect(await caught.worker.ended).toBe(0);
      // Nobody has to wait for its lease to run out.
      expect(await trio.workerOn("own-term")).not.toBe(caught.worker);
      await trio.expectRolledOnce(caught);
    });
  },
);

test.concurrent("a lone server on SQLite, killed in a roll and started again, goes on with it", async (context) => {
  const stage = await stageWith(["prod"]);
  context.onTestFinished(stage.close);
  const first = await startReplica(stage.env);
  context.onTestFinished(() => first.signal("SIGKILL"));
  const caught = await stage.rollUntil(first, "prod", ROLL);
  first.signal("SIGKILL");
  await first.ended;
  caught.release();

  const second = await startReplica(stage.env);
  context.onTestFinished(() => second.signal("SIGKILL"));

  await stage.expectRolledOnce(second, caught);
});
