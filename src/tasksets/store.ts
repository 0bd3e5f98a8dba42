import { randomBytes, randomUUID } from "node:crypto";
import type { ExpressionBuilder, Kysely, UpdateObject } from "kysely";
import type { Clock } from "../model/clock.ts";
import type { Plan } from "../model/plan.ts";
import { type SignIn, signInSchema } from "../model/sign-in.ts";
import { ACTIVE, type Taskset } from "../model/taskset.ts";
import { Lease } from "./lease.ts";
import { memoOf, type StoredTask, storedTask, tasksetOf } from "./rows.ts";
import type { Tables, TasksetRow } from "./schema.ts";
import type { Sealer } from "./sealing.ts";

/** Ends whatever lease there is, so that its worker can write no more. */
const revoked = (eb: ExpressionBuilder<Tables, "tasksets">): UpdateObject<Tables, "tasksets"> => ({
  worker: null,
  lease_until: 0,
  fence: eb("fence", "+", 1),
});

/** Every query on tasksets, but for a worker's writes, which go through its `Lease`. */
export class Store {
  readonly #db: Kysely<Tables>;
  readonly #sealer: Sealer;
  readonly clock: Clock;

  constructor(db: Kysely<Tables>, sealer: Sealer, clock: Clock) {
    this.#db = db;
    this.#sealer = sealer;
    this.clock = clock;
  }

  /** Gives the new taskset's id, or undefined if another taskset holds the cluster. */
  async create(
    { cluster, steps, signIn }: Pick<Plan, "cluster" | "steps" | "signIn">,
    accepted: readonly string[],
  ): Promise<string | undefined> {
    const id = `ts-${randomBytes(5).toString("hex")}`;
    const sealed = await this.#sealer.seal(steps);
    const sign_in = signIn && JSON.stringify(await this.#sealer.sealSignIn(signIn));
    return this.#db.transaction().execute(async (transaction) => {
      const created = await transaction
        .insertInto("tasksets")
        .values((eb) => ({
          id,
          serial: eb
            .selectFrom("tasksets")
            .select((all) => all(all.fn.coalesce(all.fn.max("serial"), all.lit(0)), "+", 1).as("next")),
          cluster_arn: cluster.arn,
          cluster_name: cluster.name,
          account: cluster.account,
          region: cluster.region,
          sign_in,
          status: "pending",
          findings: "[]",
          accepted: JSON.stringify(accepted),
          detached: 0,
          lease_until: 0,
          fence: 0,
          created_at: this.clock.now(),
        }))
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .executeTakeFirst();
      for (const [position, step] of created ? sealed.entries() : []) {
        const task = { taskset_id: id, id: step.id, position, step: JSON.stringify(step), token: randomUUID() };
        await transaction
          .insertInto("tasks")
          .values({ ...task, status: "pending", memo: "{}", gate: "{}", due_at: 0, moved_at: 0 })
          .execute();
      }
      return created?.id;
    });
  }

  /** Newest first. */
  async list(filter: { id?: string; activeOn?: string; detached?: boolean; limit?: number } = {}): Promise<Taskset[]> {
    let query = this.#db.selectFrom("tasksets").selectAll().orderBy("serial", "desc");
    if (filter.id !== undefined) query = query.where("id", "=", filter.id);
    if (filter.activeOn) query = query.where("cluster_arn", "=", filter.activeOn).where("status", "in", ACTIVE);
    if (filter.detached) query = query.where("detached", "=", 1).where("status", "=", "running");
    if (filter.limit) query = query.limit(filter.limit);
    const withTasks = async (row: TasksetRow): Promise<Taskset> =>
      tasksetOf(row, await this.tasks(row.id), this.clock.now());
    return Promise.all((await query.execute()).map(withTasks));
  }

  async tasks(id: string): Promise<StoredTask[]> {
    const query = this.#db.selectFrom("tasks").selectAll().where("taskset_id", "=", id).orderBy("position");
    return (await query.execute()).map(storedTask);
  }

  async inputOf({ step }: StoredTask): Promise<unknown> {
    return (await this.#sealer.unseal(step)).input;
  }

  async signInOf(id: string): Promise<SignIn | undefined> {
    const row = await this.#db.selectFrom("tasksets").select("sign_in").where("id", "=", id).executeTakeFirst();
    return row?.sign_in ? this.#sealer.unsealSignIn(signInSchema.parse(JSON.parse(row.sign_in))) : undefined;
  }

  claim(id: string, worker: string): Promise<Lease | undefined> {
    return Lease.claim(this.#db, this.clock, id, worker);
  }

  /** Lets the next worker in at once. `detached` says that AWS can finish without one. */
  async release(id: string, worker: string, detached = false): Promise<void> {
    await this.#db
      .updateTable("tasksets")
      .set((eb) => (detached ? { ...revoked(eb), detached: 1 } : revoked(eb)))
      .where("id", "=", id)
      .where("worker", "=", worker)
      .execute();
  }

  /** Replaces an active taskset's waivers and, if it is paused, lets it go on. */
  async unpause(id: string, accepted: readonly string[]): Promise<void> {
    await this.#db.transaction().execute(async (transaction) => {
      const taskset = transaction.updateTable("tasksets").where("id", "=", id);
      await taskset
        .set({ accepted: JSON.stringify(accepted) })
        .where("status", "in", ACTIVE)
        .execute();
      await taskset.set({ status: "running", reason: null, findings: "[]" }).where("status", "=", "paused").execute();
      await transaction
        .updateTable("tasks")
        .set({ status: "running", detail: null, due_at: 0, moved_at: this.clock.now() })
        .where("taskset_id", "=", id)
        .where("status", "=", "paused")
        .execute();
    });
  }

  /** Starts nothing more and frees the cluster. It cannot stop what AWS is doing, and each task says so. */
  async cancel(id: string): Promise<void> {
    const finished_at = this.clock.now();
    await this.#db.transaction().execute(async (transaction) => {
      const cancelled = await transaction
        .updateTable("tasksets")
        .set((eb) => ({ ...revoked(eb), status: "cancelled", reason: null, finished_at }))
        .where("id", "=", id)
        .where("status", "in", ACTIVE)
        .returning("id")
        .executeTakeFirst();
      if (!cancelled) return;
      const unfinished = transaction
        .selectFrom("tasks")
        .selectAll()
        .where("taskset_id", "=", id)
        .where("status", "in", ACTIVE);
      for (const row of await unfinished.execute()) {
        const detail = `${memoOf(row).inAws ?? "anything that AWS had accepted"} was not stopped`;
        await transaction
          .updateTable("tasks")
          .set(row.status === "pending" ? { status: "skipped" } : { status: "cancelled", detail, finished_at })
          .where("taskset_id", "=", id)
          .where("id", "=", row.id)
          .execute();
      }
    });
  }

  close(): Promise<void> {
    return this.#db.destroy();
  }
}
