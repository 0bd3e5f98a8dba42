import type { Kysely, Updateable } from "kysely";
import type { Clock } from "../model/clock.ts";
import { MOVING } from "../model/taskset.ts";
import type { Tables, TaskRow, TasksetRow } from "./schema.ts";

/** When a worker has been silent for this long, the next one takes over. */
export const LEASE_MS = 6_000;

/** Another worker has taken over, or the taskset was cancelled. */
export class LeaseLost extends Error {}

type TaskChanges = readonly (readonly [id: string, changes: Updateable<TaskRow>])[];

/** The right to write to one taskset, until someone else claims it. */
export class Lease {
  readonly #db: Kysely<Tables>;
  readonly #clock: Clock;
  /** As it was when it was claimed. */
  readonly taskset: TasksetRow;

  private constructor(db: Kysely<Tables>, clock: Clock, taskset: TasksetRow) {
    this.#db = db;
    this.#clock = clock;
    this.taskset = taskset;
  }

  /** Undefined if the taskset is paused or over, or if another worker holds it. */
  static async claim(db: Kysely<Tables>, clock: Clock, id: string, worker: string): Promise<Lease | undefined> {
    const now = clock.now();
    const row = await db
      .updateTable("tasksets")
      .set((eb) => ({ worker, status: "running", lease_until: now + LEASE_MS, fence: eb("fence", "+", 1) }))
      .where("id", "=", id)
      .where("status", "in", MOVING)
      .where((eb) => eb.or([eb("worker", "=", worker), eb("lease_until", "<=", now)]))
      .returningAll()
      .executeTakeFirst();
    return row && new Lease(db, clock, row);
  }

  /** Writes all of the changes and renews the lease, or throws `LeaseLost` and writes none. */
  async write(tasks: TaskChanges = [], taskset: Updateable<TasksetRow> = {}): Promise<void> {
    const { id, fence } = this.taskset;
    await this.#db.transaction().execute(async (transaction) => {
      const held = await transaction
        .updateTable("tasksets")
        .set({ lease_until: this.#clock.now() + LEASE_MS, ...taskset })
        .where("id", "=", id)
        .where("fence", "=", fence)
        .returning("id")
        .executeTakeFirst();
      if (!held) throw new LeaseLost();
      for (const [task, changes] of tasks) {
        await transaction
          .updateTable("tasks")
          .set(changes)
          .where("taskset_id", "=", id)
          .where("id", "=", task)
          .execute();
      }
    });
  }
}
