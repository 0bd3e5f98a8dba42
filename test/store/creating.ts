import { expect, test } from "vitest";
import { arnOf, pauseIt, planOn, storeOn, times } from "./fixture.ts";

export function creatingTests(newDatabase) {
  test("a taskset is read back as it was made, with its secrets sealed", async () => {
    const { store, show, now } = await storeOn(newDatabase);
    const by = { user: "ana", via: "api" };
    const signIn = { name: "ops", roles: [{ arn: "role", externalId: "hunter2" }] };

    const id = await store.create({ ...planOn("prod"), signIn }, ["all"], { by });

    const createdAt = new Date(now()).toISOString();
    expect(await show(id)).toMatchObject({
      cluster: planOn("prod").cluster,
      status: "pending",
      accepted: ["all"],
      createdAt,
      tasks: ["web", "secret", "api"].map((task) => ({ id: task, status: "pending" })),
      history: [{ action: "applied", at: createdAt, by, accepted: ["all"] }],
    });
    const [, secret] = await store.tasks(id);
    expect([secret.step.input, await store.inputOf(secret)]).toEqual([
      expect.stringMatching(/^v1\./),
      { of: "secret" },
    ]);
    expect([await store.signInOf(id), await store.requestOf(id)]).toEqual([signIn, "sealed files"]);
  });

  test("a cluster is held while its taskset is pending, running or paused, and no other cluster is", async () => {
    const { store, create, end } = await storeOn(newDatabase);
    const id = await create();
    expect(await create()).toBeUndefined();
    await store.claim(id, "pauser");
    expect(await create()).toBeUndefined();
    await pauseIt(store, id);
    expect(await create()).toBeUndefined();
    expect(await store.create(planOn("prod", "eu-west-1"), [])).toBeDefined();
    expect(await create("PROD")).toBeDefined();

    await store.resume(id, []);
    await end(id, "failed");

    expect(await create()).toBeDefined();
  });

  test("of many that are made at once, each cluster gets one, and the rest leave nothing behind", async () => {
    const { db, create, ids } = await storeOn(newDatabase);

    const made = (await times(24, (index) => create(`c${index % 3}`))).filter(Boolean);

    expect(made).toHaveLength(3);
    expect((await ids()).sort()).toEqual(made.sort());
    expect(await db.selectFrom("tasks").select("id").execute()).toHaveLength(9);
  });

  test("a plan is stored only if the newest taskset is still the one that it came after", async () => {
    const { store, create, end, ids } = await storeOn(newDatabase);
    const first = await create("prod", { after: null });
    await end(first);

    expect(await create("prod", { after: null })).toBeUndefined();
    const second = await create("prod", { after: first });
    await end(second);
    expect(await create("prod", { after: first })).toBeUndefined();

    expect([await store.newestOn(arnOf("prod")), await store.newestOn(arnOf("dev"))]).toEqual([second, null]);
    expect(await ids()).toEqual([second, first]);
  });

  test("of plans that race with the end of the taskset which overtook them, none is stored", async () => {
    const { create, end, ids } = await storeOn(newDatabase);
    const winner = await create("prod", { after: null });

    await Promise.all([end(winner), times(20, () => create("prod", { after: null }))]);

    expect(await ids()).toEqual([winner]);
  });

  test("a key makes one taskset, on whichever cluster, even after that has ended", async () => {
    const { store, create, end } = await storeOn(newDatabase);
    const once = { key: "k", fingerprint: "f" };

    const made = (await times(8, (index) => create(`c${index}`, { once }))).filter(Boolean);
    await end(made[0]);

    expect([made.length, await create("other", { once })]).toEqual([1, undefined]);
    expect([await store.madeWith("k"), await store.madeWith("K")]).toEqual([
      { id: made[0], fingerprint: "f" },
      undefined,
    ]);
  });

  test("any number of processes may be the first to open a database", async () => {
    const open = await newDatabase();

    const all = await times(6, open);

    const versions = await all[0].selectFrom("migrations").select("version").orderBy("version").execute();
    expect(versions.map(({ version }) => version).slice(0, 7)).toEqual([1, 2, 3, 4, 5, 6, 7]);
    for (const db of all) expect(await db.selectFrom("tokens").selectAll().execute()).toEqual([]);
    await Promise.all(all.map((db) => db.destroy()));
  });

  test("a database from a newer daytwo is refused", async () => {
    const { db, open } = await storeOn(newDatabase);
    await db.insertInto("migrations").values({ version: 999 }).execute();

    await expect(open()).rejects.toThrow("newer daytwo");
  });
}
