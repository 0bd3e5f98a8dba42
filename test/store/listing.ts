import { expect, test } from "vitest";
import { fits } from "../../src/model/patterns.ts";
import { arnOf, pauseIt, planOn, storeOn, times } from "./fixture.ts";

export function listingTests(newDatabase) {
  test("each filter lets through what it says, newest first", async () => {
    const { store, create, end, ids, pass, now } = await storeOn(newDatabase);
    const start = now();
    const old = await create();
    await end(old);
    pass(1000);
    const paused = await create();
    await pauseIt(store, paused);
    const ending = await store.create(planOn("prod", "eu-west-1"), []);
    await store.beginEnding(ending, "c", { action: "cancelled" });
    pass(1000);
    const detached = await store.create(planOn("dev", "us-west-2", "444455556666"), []);
    await store.claim(detached, "a");
    await store.release(detached, "a", true);

    for (const [filter, expected] of [
      [{}, [detached, ending, paused, old]],
      [{ id: paused }, [paused]],
      [{ id: "" }, []],
      [{ active: true }, [detached, ending, paused]],
      [{ status: "succeeded" }, [old]],
      [{ activeOn: arnOf("prod") }, [paused]],
      [{ arn: arnOf("prod") }, [paused, old]],
      [{ cluster: "prod" }, [ending, paused, old]],
      [{ cluster: "PROD" }, []],
      [{ region: "eu-west-1" }, [ending]],
      [{ account: "444455556666" }, [detached]],
      [{ since: start }, [detached, ending, paused, old]],
      [{ since: start + 1 }, [detached, ending, paused]],
      [{ active: true, stalledSince: start + 1000 }, [ending]],
      [{ active: true, stalledSince: start + 1001 }, [ending, paused]],
      // As from `--expiry 0.01h`.
      [{ active: true, stalledSince: start + 1000.75 }, [ending, paused]],
      [{ detached: true }, [detached]],
      [{ below: ending, limit: 1 }, [paused]],
      [{ below: "ts-unknown" }, []],
      [{ within: [] }, []],
      [{ within: ["*:eu-*", "*/dev"] }, [detached, ending]],
      [{ within: ["*:eu-*", "*/dev"], cluster: "prod" }, [ending]],
    ]) {
      expect(await ids(filter), JSON.stringify(filter)).toEqual(expected);
    }
  });

  test("in a pattern only * is special, and case counts, as it does for a token", async () => {
    const { store, create } = await storeOn(newDatabase);
    const names = ["a_b", "a-b", "axb", "A_b", "a%b", "a!b", "a\\b", "ab", "a_bc"];
    for (const name of names) await create(name);

    for (const pattern of [...names.map((name) => `*/${name}`), "*/a*b", "*/a_*", "*/A*", "%", "*", "a_b", "*!"]) {
      const found = (await store.list({ within: [pattern] })).map(({ cluster }) => cluster.name);
      expect(found.reverse(), pattern).toEqual(names.filter((name) => fits(pattern, arnOf(name))));
    }
  });

  test("pages hold each taskset once, even those that were made at the same moment", async () => {
    const { db, create, ids } = await storeOn(newDatabase);
    const made = await times(14, (index) => create(`c${index}`));
    await db.updateTable("tasksets").set({ serial: 3 }).where("id", "in", made.slice(2, 9)).execute();
    const all = await ids();

    const paged = [];
    for (let page = await ids({ limit: 3 }); page.length > 0; page = await ids({ limit: 3, below: page.at(-1) })) {
      paged.push(...page);
      await create(`newer-${paged.length}`);
    }

    expect([paged, all.toSorted()]).toEqual([all, made.toSorted()]);
  });
}
