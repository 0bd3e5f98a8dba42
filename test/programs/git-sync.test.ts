import { expect, test } from "vitest";
import { daytwo } from "../support/cli.ts";
import { STUCK } from "../support/draining.ts";
import { withWeb, yamlOf } from "../support/files.ts";
import { clockAhead, heldPlans, repositoryWith, tasksetsOf, watching } from "../support/git.ts";
import { eventually, serverWith } from "../support/server.ts";

const UPDATE = "UpdateNodegroupConfig";
const sized = (maxSize) => ({ "prod.yaml": withWeb({ maxSize }) });
const maxSizeOn = async (admin) => (await admin.get("clusters/prod/nodegroups/web")).body.scaling.maxSize;
const saying = (words) => ({ message: expect.stringContaining(words) });

test("a commit lands by itself, once, and its taskset names it", async () => {
  const { admin, changes } = await serverWith(withWeb());
  const repository = repositoryWith(sized(4));
  const sync = await watching(admin, repository, { mode: "apply", interval: 1000 });
  await sync.file("prod.yaml", "synced", { taskset: null });

  const commit = repository.commit(sized(6));

  const { taskset } = await sync.file("prod.yaml", "synced", { commit });
  expect(await maxSizeOn(admin)).toBe(6);
  repository.commit({
    "README.md": "Hello",
    "prod.yaml": `\uFEFF${yamlOf(sized(6)["prod.yaml"]).replaceAll("\n", "\r\n")}`,
  });
  expect((await sync.run()).files["prod.yaml"]).toMatchObject({ state: "synced", commit });
  const [only, ...others] = await tasksetsOf(admin);
  expect(only).toMatchObject({ id: taskset, status: "succeeded" });
  expect(only.history[0].by).toMatchObject({ via: "git-sync", user: `sync fleet at ${commit}` });
  expect([others, changes()]).toEqual([[], [UPDATE]]);

  repository.commit({ "prod.yaml": null, "moved.yaml": withWeb({ maxSize: 7 }) });
  await sync.file("moved.yaml", "synced");
  await sync.file("prod.yaml", "synced", { commit: repository.commit({ ...sized(6), "moved.yaml": null }) });
  expect(await maxSizeOn(admin)).toBe(6);

  repository.git("reset", "--hard", repository.first);
  await sync.file("prod.yaml", "synced", { commit: repository.first });
  expect(await maxSizeOn(admin)).toBe(4);
});

test("a commit that is replaced while its cluster is slow to answer is never applied", async () => {
  const { admin, inject, service } = await serverWith(withWeb());
  const mend = inject({ kind: "hang", action: "DescribeNodegroup" });
  const repository = repositoryWith(sized(5));
  const sync = await watching(admin, repository, { mode: "apply", interval: 1000 });
  const claimed = service.db.selectFrom("sync_files").select("id").where("worker", "is not", null);
  await eventually(() => claimed.executeTakeFirstOrThrow());

  const commit = repository.commit(sized(6));
  await sync.file("prod.yaml", "pending", { commit });
  mend();

  await sync.file("prod.yaml", "synced");
  expect(await tasksetsOf(admin)).toMatchObject([{ tasks: [{ changes: [{ from: "4", to: "6" }] }] }]);
});

test("a stuck taskset is reaped, and its content is not applied again, however it comes back", async () => {
  const { admin, inject, changes } = await serverWith(withWeb(), { expiry: 1000 });
  inject({ kind: "stall-update", action: UPDATE });
  const repository = repositoryWith(sized(6));
  const sync = await watching(admin, repository, { mode: "apply" });

  const { taskset } = await sync.file("prod.yaml", "failed", saying("was reaped"));

  for (const files of [{ "prod.yaml": "a: [" }, { "prod.yaml": null }, sized(6)]) {
    repository.commit(files);
    await sync.run();
  }
  repository.commit({ "prod.yaml": null, "eu/prod.yaml": withWeb({ maxSize: 6 }) });
  expect(Object.values((await sync.run()).files)).toMatchObject([{ path: "eu/prod.yaml", state: "failed", taskset }]);
  expect(await tasksetsOf(admin)).toMatchObject([{ id: taskset, status: "reaped" }]);
  expect(changes()).toEqual([UPDATE]);
});

test("a failed change is not repeated even if the record of it is lost, and a retry mends it", async () => {
  const { admin, inject, service } = await serverWith(withWeb());
  inject({ kind: "fail-update", action: UPDATE, times: 1 });
  const sync = await watching(admin, repositoryWith(sized(6)), { mode: "apply" });
  const { taskset } = await sync.file("prod.yaml", "failed", saying("taskset retry"));
  await sync.run();

  // As a replica leaves it that dies just after it has started the taskset.
  await service.db.updateTable("sync_files").set({ stage: "apply", state: null, taskset_id: null }).execute();

  expect((await sync.run()).files["prod.yaml"]).toMatchObject({ state: "failed", taskset });
  expect(await tasksetsOf(admin)).toHaveLength(1);
  await admin.post(`tasksets/${taskset}/retry`);
  await sync.file("prod.yaml", "synced");
});

test("a plan is held until it is approved, and is withdrawn or remade when it no longer holds", async () => {
  const clock = clockAhead();
  const { admin, as, changes, elsewhere, write } = await serverWith(withWeb(), { clock });
  const repository = repositoryWith(sized(6));
  const sync = await watching(admin, repository);
  const approve = (plan) => admin.post(`plans/${plan}/apply`);
  const replacing = async (plan) =>
    (await sync.file("prod.yaml", "held", { plan: expect.not.stringMatching(plan) })).plan;

  const { plan: first } = await sync.file("prod.yaml", "held");
  expect((await sync.run()).files["prod.yaml"].plan).toBe(first);
  expect(await heldPlans(admin)).toMatchObject([
    { id: first, source: { sync: "fleet", path: "prod.yaml", commit: repository.first } },
  ]);

  const commit = repository.commit(sized(7));
  const { plan: second } = (await sync.run()).files["prod.yaml"];
  expect((await approve(first)).status).toBe(404);

  clock.ahead = 8 * 86_400_000;
  const third = await replacing(second);
  expect(changes()).toEqual([]);

  const apart = ["apply", write("other.yaml", withWeb({ maxSize: 5 })), "--yes"];
  expect(await elsewhere(...apart)).toMatchObject({ code: 0 });
  expect((await approve(third)).status).toBe(409);
  const fourth = await replacing(third);

  expect((await heldPlans(admin)).map(({ id }) => id)).toEqual([fourth]);
  const { body } = await (await as("operator", { name: "ana" })).post(`plans/${fourth}/apply`);
  await sync.file("prod.yaml", "synced", { taskset: body.id, plan: null });
  expect(body.history[0].by).toMatchObject({ via: "git-sync", user: expect.stringMatching(`^ana .* at ${commit}$`) });
  expect([await maxSizeOn(admin), await heldPlans(admin)]).toEqual([7, []]);

  repository.commit(sized(8));
  expect((await sync.run()).states).toEqual({ held: 1 });
  repository.commit({ "prod.yaml": null });
  expect([(await sync.run()).states, await heldPlans(admin)]).toEqual([{ deleted: 1 }, []]);
});

test("what is refused, or stopped by the forecast, is held even in the mode that applies", async () => {
  const { admin, changes } = await serverWith(withWeb({ version: "1.32" }), {}, { workloads: STUCK });
  const repository = repositoryWith({ "prod.yaml": withWeb({ maxSize: 6 }, { version: "1.31" }) });
  const sync = await watching(admin, repository, { mode: "apply" });

  const refused = await sync.file("prod.yaml", "held", saying("daytwo refuses prod.yaml:"));
  expect((await admin.post(`plans/${refused.plan}/apply`, { accept: ["all"] })).status).toBe(422);
  repository.commit({ "prod.yaml": withWeb({ version: "1.33" }) });
  await sync.run();
  const { plan } = await sync.file("prod.yaml", "held", saying("pdb-blocks-eviction"));

  expect((await admin.post(`plans/${plan}/apply`)).status).toBe(422);
  expect(changes()).toEqual([]);
  const { body } = await admin.post(`plans/${plan}/apply`, { accept: ["all"] });
  await sync.file("prod.yaml", "applying", { taskset: body.id });
});

test("a change waits for a busy cluster, and drift is then reported on a timer and never corrected", async () => {
  const { admin, inject, changes, elsewhere, write } = await serverWith(withWeb());
  const mend = inject({ kind: "stall-update", action: UPDATE });
  const holder = (await admin.apply(withWeb({ maxSize: 5 }))).body.id;
  const repository = repositoryWith(sized(6));
  const sync = await watching(admin, repository, { mode: "apply", driftInterval: 1000 });

  await sync.file("prod.yaml", "pending", saying(holder));
  mend();
  await sync.file("prod.yaml", "synced");
  expect((await admin.get("clusters/prod")).body.drift).toBeNull();

  await elsewhere("apply", write("other.yaml", withWeb({ maxSize: 9 })), "--yes");
  const { drift } = await sync.file("prod.yaml", "drifted");
  expect(drift.steps).toMatchObject([{ target: "web", changes: [{ field: "maxSize", from: "9", to: "6" }] }]);
  repository.commit({ "README.md": "Hello" });
  await sync.run();
  expect((await admin.get("clusters")).body.items).toMatchObject([{ name: "prod", drift }]);
  expect([await maxSizeOn(admin), changes().length]).toEqual([9, 3]);

  repository.commit(sized(9));
  await sync.run();
  expect((await admin.get("clusters/prod")).body.drift).toBeNull();
});

test("the command line adds a sync, shows what it holds, approves that, and removes it", async () => {
  const { admin, remote, remoteEnv, as } = await serverWith(withWeb());
  const repository = repositoryWith({ "clusters/prod.yaml": withWeb({ maxSize: 6 }), "other.yaml": "a: [" });

  const added = await remote("sync", "add", "fleet", "--url", repository.url, "--path", "clusters/");
  const [, plan] = /approve it, with `daytwo apply (\S+)`/.exec(added.stdout);
  expect([added.code, (await remote("apply", plan, "--yes")).code, await maxSizeOn(admin)]).toEqual([0, 0, 6]);

  repository.commit({ "clusters/\u001b[2J.yaml": "a: [", "clusters/prod.yaml": withWeb({ maxSize: 7 }) });
  const asOperator = { env: { ...remoteEnv, DAYTWO_TOKEN: (await as("operator")).token } };
  const now = await daytwo(["sync", "now", "fleet"], asOperator);
  expect([now.code, now.stdout]).toEqual([1, expect.stringContaining("clusters/\\u001b[2J.yaml:1: This is not valid")]);
  expect((await remote("sync", "list", "-o", "json")).json()).toMatchObject([{ states: { broken: 1, held: 1 } }]);

  expect(await remote("sync", "remove", "fleet")).toMatchObject({ code: 0 });
  expect(await heldPlans(admin)).toEqual([]);
  expect(await remote("sync", "show", "fleet")).toMatchObject({ code: 1, stderr: expect.stringContaining("no sync") });
});
