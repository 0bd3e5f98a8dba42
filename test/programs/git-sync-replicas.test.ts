import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../src/server/server.ts";
import { daytwo } from "../support/cli.ts";
import { withWeb } from "../support/files.ts";
import { repositoryWith, tasksetsOf, watching } from "../support/git.ts";
import { query, startPostgres } from "../support/postgres.ts";
import { clientOf, eventually, serverWith } from "../support/server.ts";

test("on PostgreSQL, a killed replica's file is taken over, and two replicas apply each commit once", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const first = await serverWith(withWeb(), { databaseUrl: postgres.url });
  await first.stop();
  const repository = repositoryWith({ "prod.yaml": withWeb({ maxSize: 5 }) });
  const mend = first.inject({ kind: "hang", action: "DescribeNodegroup" });
  const doomed = daytwo(["serve", "--port", "0"], { env: { ...first.env, DAYTWO_DATABASE_URL: postgres.url } });
  const url = await eventually(() => /http\S+/.exec(doomed.output.stdout)[0]);
  await watching(clientOf(url, first.admin.token), repository, { mode: "apply", interval: 1000 });
  const workers = () => query(postgres.url, "select worker from sync_files where worker is not null");
  await eventually(async () => expect(await workers()).toHaveLength(1));

  doomed.child.kill("SIGKILL");
  await doomed;
  mend();
  // In place of waiting half a minute.
  for (const table of ["syncs", "sync_files"]) {
    await query(postgres.url, `update ${table} set lease_until = lease_until - 30000`);
  }
  const own = { endpoint: first.endpoint, region: "us-west-2", home: first.path, databaseUrl: postgres.url };
  const admins = [];
  for (const _ of [1, 2]) {
    const server = await startServer({ ...own, host: "127.0.0.1", port: 0, rateLimit: 1e6 }, pino({ level: "silent" }));
    onTestFinished(() => server.close());
    admins.push(clientOf(server.url, first.admin.token));
  }

  const sync = await watching(admins[0], repository, { mode: "apply", interval: 1000 });
  const commits = [repository.first];
  await sync.file("prod.yaml", "synced");
  for (const maxSize of [6, 7]) {
    commits.push(repository.commit({ "prod.yaml": withWeb({ maxSize }) }));
    await Promise.all([...admins, ...admins].map((admin) => admin.post("syncs/fleet/run")));
    await sync.file("prod.yaml", "synced", { commit: commits.at(-1) });
  }
  const made = (await tasksetsOf(admins[1])).map(({ status, history }) => [status, history[0].by.user]);
  expect(made).toEqual(commits.map((commit) => ["succeeded", `sync fleet at ${commit}`]));
  expect(first.changes()).toHaveLength(3);

  await admins[1].send("DELETE", "syncs/fleet");
  const held = await watching(admins[0], repository);
  repository.commit({ "prod.yaml": withWeb({ maxSize: 8 }) });
  await admins[1].post(`plans/${(await held.run()).files["prod.yaml"].plan}/apply`);
  await held.file("prod.yaml", "synced", { taskset: expect.any(String) });
});
