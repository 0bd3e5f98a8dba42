import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { showTaskset } from "../../src/engine/tasksets.ts";
import { openSqlite } from "../../src/tasksets/sqlite.ts";
import { scratch, withWeb } from "../support/files.ts";
import { worldOf } from "../support/world.ts";

test("a database from a newer daytwo is refused, untouched", async () => {
  const home = scratch().path;
  const db = await openSqlite(home);
  await db.insertInto("migrations").values({ version: 999 }).execute();
  await db.destroy();
  const before = readFileSync(join(home, "daytwo.db"));

  await expect(openSqlite(home)).rejects.toThrow("newer daytwo");
  expect(readFileSync(join(home, "daytwo.db")).equals(before)).toBe(true);
});

test("a database of version 1 opens, with its tasksets whole", async () => {
  const world = await worldOf(withWeb());
  const before = await world.converge(withWeb({ tags: { team: "a" } }));
  const db = await openSqlite(world.home);
  for (const name of ["gate", "reaping", "streak"]) await db.schema.alterTable("tasks").dropColumn(name).execute();
  for (const name of ["one_taskset_per_key", "tasksets_by_cluster", "tasksets_by_status"]) {
    await db.schema.dropIndex(name).execute();
  }
  for (const name of "sign_in ending request retry_of planned progress_at once fingerprint next_at".split(" ")) {
    await db.schema.alterTable("tasksets").dropColumn(name).execute();
  }
  for (const { name } of await db.introspection.getTables()) {
    if (!["migrations", "tasksets", "tasks"].includes(name)) await db.schema.dropTable(name).execute();
  }
  await db.deleteFrom("migrations").where("version", ">", 1).execute();
  await db.destroy();

  expect(await showTaskset(world.newContext())).toEqual({ ...before, planned: undefined, history: [] });
});

test("a file that is no database is named", async () => {
  const home = scratch();
  const path = home.write("daytwo.db", "not a database ".repeat(100));

  await expect(openSqlite(home.path)).rejects.toThrow(`cannot use its database, ${path}`);
});

test("add-on values and scripts are not readable in the database", async () => {
  const world = await worldOf(withWeb());
  const script = "echo hunter2-in-a-script";
  const file = withWeb({}, { addons: [{ name: "coredns", configurationValues: "token: hunter2-in-values" }] });
  file.managedNodeGroups.push({ name: "new", preBootstrapCommands: [script] });

  await world.converge(file);

  const stored = readFileSync(join(world.home, "daytwo.db"), "latin1");
  expect((await world.addon("coredns")).configurationValues).toContain("hunter2");
  expect(stored).toContain("addon.update:coredns");
  expect(stored).not.toContain("hunter2");
  expect(stored).not.toContain((await world.templateOf("new")).UserData.slice(0, 40));
});

test("a database that may only be read fails an apply before any change", async () => {
  const world = await worldOf(withWeb());
  await (await world.context.store()).list();
  // SQLite opens a file with a later write version read-only. Permissions would not hold against root.
  const path = join(world.home, "daytwo.db");
  writeFileSync(path, readFileSync(path).fill(3, 18, 19));

  await expect(world.apply(withWeb({ maxSize: 9 }), {}, world.newContext())).rejects.toThrow(/readonly.*writable/);
  expect(world.changes()).toEqual([]);
});
