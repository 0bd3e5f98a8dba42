import { afterAll, beforeAll, beforeEach, describe, expect } from "vitest";
import { times } from "../store/fixture.ts";
import { query, startPostgres } from "../support/postgres.ts";
import { startReplica } from "../support/replicas.ts";
import { eventually } from "../support/server.ts";
import { ROLL, stageWith } from "./replicas-stage.ts";

const HANDOVER_MS = 30_000;
/** Throughout, two of the replicas have clocks that are wrong by more than a lease lasts. */
const CLOCKS_AHEAD_MS = [20_000, 0, -20_000];

const wrongClock = (ms) => `--import=data:text/javascript,const{now}=Date;Date.now=()=>now()+${ms}`;

/** Three replicas with a PostgreSQL and a sandbox of their own. */
class Trio {
  replicas = [];
  #frozen = new Set();

  async open(clusters) {
    this.postgres = await startPostgres();
    this.stage = await stageWith(clusters, this.postgres.url);
  }

  async close() {
    for (const replica of this.replicas) replica.signal("SIGKILL");
    await Promise.all([this.stage?.close(), this.postgres?.close()]);
  }

  /** Wakes those that are frozen, and replaces those that have ended. */
  async mend() {
    this.thaw();
    await times(3, async (index) => {
      if (this.replicas[index]?.isAlive()) return;
      this.replicas[index] = await startReplica(this.stage.env, [wrongClock(CLOCKS_AHEAD_MS[index])]);
    });
  }

  freeze(replica) {
    replica.signal("SIGSTOP");
    this.#frozen.add(replica);
  }

  thaw() {
    for (const replica of this.#frozen) replica.signal("SIGCONT");
    this.#frozen.clear();
  }

  live = () => this.replicas.find((replica) => replica.isAlive() && !this.#frozen.has(replica));
  stallRolls = () => this.stage.sandbox.inject({ kind: "stall-update", action: ROLL });
  rowsOn = (name) => query(this.postgres.url, "select * from tasksets where cluster_name = $1", [name]);
  lastMove = async (id) =>
    (await query(this.postgres.url, "select * from tasks where taskset_id = $1", [id]))[0].due_at;

  workerOn = async (name) => {
    const [row] = await this.rowsOn(name);
    return this.replicas.find(({ pid }) => row?.worker?.includes(` ${pid} `));
  };

  /** Starts a roll. `worker` is the replica whose call the sandbox holds. */
  async catchAt(name, action) {
    const caught = await this.stage.rollUntil(this.live(), name, action, this.workerOn);
    return { ...caught, move: await this.lastMove(caught.id), at: Date.now() };
  }

  /** A handover ends when the next move has been made and stored. */
  async expectHandedOver(...all) {
    const watch = async ({ id, name, move, at }) => {
      await eventually(async () => expect(await this.lastMove(id), name).not.toEqual(move));
      expect(Date.now() - at, name).toBeLessThan(HANDOVER_MS);
    };
    await Promise.all(all.map(watch));
  }

  expectRolledOnce = (...all) => Promise.all(all.map((caught) => this.stage.expectRolledOnce(this.live(), caught)));
}

/** Tests that take turns on one trio. Most of their time is waiting, so other trios run meanwhile. */
export function describeTrio(title, clusters, tests) {
  describe.concurrent("three replicas", () =>
    describe(title, { concurrent: false }, () => {
      const trio = new Trio();
      beforeAll(() => trio.open(clusters));
      beforeEach(() => trio.mend());
      afterAll(() => trio.close());
      tests(trio);
    }));
}
