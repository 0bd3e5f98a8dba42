import { setTimeout } from "node:timers/promises";

const KILL_EVERY_MS = 30_000;

/**
 * Kills two of the replicas in turn, until the signal comes. The third is spared, so that its memory is that of a whole
 * run. Gives the number of kills, and how long each taskset that a dead replica held had to wait for another.
 */
export async function keepKilling(replicas, db, signal) {
  const watches = [];
  const handoverMs = [];

  async function watch(held) {
    const began = performance.now();
    for (let left = held; left.length > 0 && !signal.aborted; ) {
      await setTimeout(250);
      const { rows } = await db.query("select worker from tasksets where worker = any($1)", [left]);
      handoverMs.push(...Array(left.length - rows.length).fill(performance.now() - began));
      left = rows.map(({ worker }) => worker);
    }
  }

  for (let restMs = KILL_EVERY_MS / 4; await setTimeout(restMs, true, { signal }).catch(() => false); ) {
    await replicas.killAndRestart(1 + (watches.length % 2), async (pid) => {
      const { rows } = await db.query("select worker from tasksets where worker like $1", [`% ${pid} %`]);
      watches.push(watch(rows.map(({ worker }) => worker)));
    });
    restMs = KILL_EVERY_MS;
  }
  await Promise.all(watches);
  return { kills: watches.length, handoverMs };
}
