import { rmSync } from "node:fs";
import { sql } from "kysely";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../src/server/server.ts";
import { withWeb } from "../support/files.ts";
import { clientOf, eventually, serverWith } from "../support/server.ts";

test("the steps in docs/server.md get a server going again after its key is lost", async () => {
  const first = await serverWith(withWeb({}, { addons: [{ name: "coredns" }] }));
  const mend = first.inject({ kind: "stall-update", action: "UpdateAddon" });
  const edited = withWeb({}, { addons: [{ name: "coredns", configurationValues: "replicaCount: 3" }] });
  const { id } = (await first.admin.apply(edited)).body;
  await eventually(() => expect(first.changes()).toHaveLength(1));
  const settings = { endpoint: first.endpoint, region: "us-west-2", home: first.path, host: "127.0.0.1", port: 0 };
  const start = () => startServer({ ...settings, rateLimit: 1e6 }, pino({ enabled: false }));

  rmSync(`${first.path}/key`);
  await expect(start()).rejects.toThrow("see docs/server.md");
  await sql`delete from facts where name = 'key'`.execute(first.service.db);
  await sql`delete from plans`.execute(first.service.db);
  await first.stop();
  const second = await start();
  onTestFinished(second.close);

  const admin = clientOf(second.url, first.admin.token);
  expect(await admin.settled(id)).toMatchObject({ status: "paused", reason: expect.stringContaining("another key") });
  expect((await admin.post(`tasksets/${id}/cancel`)).body.status).toBe("cancelled");
  mend();
  expect((await admin.settled((await admin.apply(withWeb({ maxSize: 9 }))).body.id)).status).toBe("succeeded");
  expect((await admin.get("tasksets")).body.items).toHaveLength(2);
});
