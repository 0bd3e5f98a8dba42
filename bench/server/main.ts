// Rolls a fleet through three replicas on PostgreSQL, while killing them. The argument is the number of clusters.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import pg from "pg";
import { startPostgres } from "../../test/support/postgres.ts";
import { adminToken, environmentOf } from "../../test/support/replicas.ts";
import { audit } from "./audit.ts";
import { clustersOf, startFleet } from "./fleet.ts";
import { keepKilling } from "./killing.ts";
import { startReplicas } from "./replicas.ts";
import { report } from "./report.ts";
import { apply, untilNone } from "./rolling.ts";

const CLIENTS = 24;
const BATCH_EVERY_MS = 250;
const IDLE_MS = 30_000;
/** A worker that is killed around certain calls leaves a notice, which the next has to wait out. */
const NOTICE_MS = 17 * 60_000;

const size = Number(process.argv[2] ?? 1000);
if (!Number.isInteger(size) || size < 1) throw new Error("Give the number of clusters, or nothing for 1,000.");
const [clusters, controls] = [clustersOf("fleet", size), clustersOf("control", 2)];
const tell = (text) => console.error(`${(performance.now() / 1000).toFixed(0).padStart(5)} s  ${text}`);

const home = mkdtempSync(join(tmpdir(), "daytwo-bench-"));
const fleet = await startFleet([...clusters, ...controls]);
const postgres = await startPostgres({ fsync: "on" });
const db = new pg.Pool({ connectionString: postgres.url, max: 1 });
const count = async (from) => Number((await db.query(`select count(*) from ${from}`)).rows[0].count);
const moving = () => count("tasksets where status in ('pending', 'running')");
const onNotice = () => count("tasks where status = 'running' and detail like '%interrupted call%'");
const untilIdle = async () => {
  await untilNone(moving);
  await untilNone(() => count(`clusters where due_at <= ${Date.now()}`));
};

const env = environmentOf(fleet.sandbox, home, postgres.url);
const token = await adminToken(env);
const probes = [];
const probe = new Worker(new URL("probe.js", import.meta.url), { workerData: token, execArgv: [] });
probe.on("message", (sample) => probes.push(sample));
const replicas = await startReplicas(env, token, (urls) => probe.postMessage({ urls }));
const peace = new AbortController();
let killing = Promise.resolve();
const tellProgress = async () =>
  tell(`${await moving()} of ${await count("tasksets")} under way, ${fleet.calls.all} calls`);
const telling = setInterval(tellProgress, 60_000);

try {
  tell("rolling the controls");
  const ofControls = await Promise.all(controls.map((cluster) => apply(replicas, cluster)));
  await untilIdle();

  tell(`applying to ${size} clusters`);
  const batches = fleet.holdRolls(size);
  const before = { usage: await replicas.usage(), calls: { ...fleet.calls }, cpu: process.cpuUsage() };
  killing = keepKilling(replicas, db, peace.signal);
  probe.postMessage({ taskset: ofControls[0].id, phase: "busy" });
  const began = performance.now();
  const applies = await pLimit(CLIENTS).map(clusters, (cluster) => apply(replicas, cluster));
  const appliedMs = performance.now() - began;

  tell("waiting for every roll to be under way");
  await untilNone(() => clusters.filter((cluster) => !fleet.isRolling(cluster)).length);
  const rollingMs = performance.now() - began;
  const atOnce = Math.min(clusters.filter(fleet.isRolling).length, await moving());

  tell("letting the rolls end");
  for (const letGo of batches) await setTimeout(BATCH_EVERY_MS).then(letGo);
  const untilOnlyNotices = () => untilNone(async () => (await moving()) - (await onNotice()));
  await untilOnlyNotices();
  peace.abort();
  const { kills, handoverMs } = await killing;
  await untilOnlyNotices();
  const noticed = await onNotice();
  if (noticed > 0) fleet.skip(NOTICE_MS);
  await untilNone(moving);
  const endedMs = performance.now() - began;
  probe.postMessage({ phase: undefined });
  const after = { usage: await replicas.usage(), calls: { ...fleet.calls }, cpu: process.cpuUsage() };

  tell("measuring the idle server");
  await untilIdle();
  probe.postMessage({ phase: "idle" });
  await setTimeout(IDLE_MS);
  probe.postMessage({ phase: undefined });

  const faults = await audit(fleet, db, clusters, [...applies, ...ofControls], controls);
  const jobs = (await count("pgboss.job")) + (await count("pgboss.archive"));
  const times = { appliedMs, rollingMs, endedMs };
  report(
    { size, atOnce, kills, handoverMs, noticed, faults, applies, probes, before, after, jobs, ...times },
    replicas.logged(),
  );
  console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
  process.exitCode = faults.length === 0 && atOnce === size && handoverMs.length > 0 ? 0 : 1;
} finally {
  clearInterval(telling);
  peace.abort();
  await Promise.allSettled([killing]);
  await Promise.all([probe.terminate(), replicas.stop(), db.end()]);
  await Promise.all([postgres.close(), fleet.sandbox.close()]);
  rmSync(home, { recursive: true });
}
