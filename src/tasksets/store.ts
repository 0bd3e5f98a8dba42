import { randomBytes, randomUUID } from "node:crypto";
import type { Kysely } from "kysely";
import type { Clock } from "../model/clock.ts";
import { countFates } from "../model/forecast.ts";
import type { Actor, Happening, Planned } from "../model/history.ts";
import type { Plan } from "../model/plan.ts";
import { type SignIn, signInSchema } from "../model/sign-in.ts";
import { ACTIVE, type Ending, type Taskset } from "../model/taskset.ts";
import { addEvent, historyOf } from "./events.ts";
import { LEASE_MS, Lease, UNHELD } from "./lease.ts";
import { acceptedOf, type StoredTask, storedTask, tasksetOf } from "./rows.ts";
import type { Tables, TasksetRow } from "./schema.ts";
import type { Sealer } from "./sealing.ts";

export interface Origin {
  readonly by?: Actor;

  readonly retryOf?: string;
}

export interface Filter {
  readonly id?: string;
  readonly active?: boolean;
  /** The ARN of a cluster, for the taskset that holds it, or for all of its tasksets. */
  readonly activeOn?: string;
  readonly arn?: string;
  /** A cluster's name. */
  readonly cluster?: string;
  readonly region?: string;
  readonly account?: string;
  /** Only those that had not ended before this time. */
  readonly since?: number;
  readonly detached?: boolean;
  readonly limit?: number;
}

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
    { cluster, steps, signIn, verdict, findings, forecast, request }: Plan,
    accepted: readonly string[],
    { by, retryOf }: Origin = {},
  ): Promise<string | undefined> {
    const now = this.clock.now();
    const planned: Planned = { verdict, findings: [...findings], fates: forecast ? countFates(forecast.pods) : {} };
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
          request,
          retry_of: retryOf,
          planned: JSON.stringify(planned),
          created_at: now,
          progress_at: now,
        }))
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .executeTakeFirst();
      if (!created) return undefined;
      for (const [position, step] of sealed.entries()) {
        const task = { taskset_id: id, id: step.id, position, step: JSON.stringify(step), token: randomUUID() };
        await transaction
          .insertInto("tasks")
          .values({ ...task, status: "pending", memo: "{}", gate: "{}", due_at: 0, moved_at: 0 })
          .execute();
      }
      await addEvent(transaction, id, now, { action: retryOf ? "retried" : "applied", by, accepted: [...accepted] });
      return id;
    });
  }

  /** Newest first. */
  async list(filter: Filter = {}): Promise<Taskset[]> {
    let query = this.#db.selectFrom("tasksets").selectAll().orderBy("serial", "desc");
    if (filter.id !== undefined) query = query.where("id", "=", filter.id);
    if (filter.activeOn) query = query.where("cluster_arn", "=", filter.activeOn).where("status", "in", ACTIVE);
    if (filter.active) query = query.where("status", "in", ACTIVE);
    if (filter.arn) query = query.where("cluster_arn", "=", filter.arn);
    if (filter.cluster) query = query.where("cluster_name", "=", filter.cluster);
    if (filter.region) query = query.where("region", "=", filter.region);
    if (filter.account) query = query.where("account", "=", filter.account);
    if (filter.since)
      query = query.where((eb) => eb.or([eb("finished_at", "is", null), eb("finished_at", ">=", filter.since ?? 0)]));
    if (filter.detached) query = query.where("detached", "=", 1).where("status", "=", "running");
    if (filter.limit) query = query.limit(filter.limit);
    const withTasks = async (row: TasksetRow): Promise<Taskset> =>
      tasksetOf(row, await this.tasks(row.id), await historyOf(this.#db, row.id), this.clock.now());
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

  /** Sealed. */
  async requestOf(id: string): Promise<string | undefined> {
    const row = await this.#db.selectFrom("tasksets").select("request").where("id", "=", id).executeTakeFirst();
    return row?.request ?? undefined;
  }

  claim(id: string, worker: string): Promise<Lease | undefined> {
    return Lease.claim(this.#db, this.clock, id, worker);
  }

  /** Lets the next worker in at once. `detached` says that AWS can finish without one. */
  async release(id: string, worker: string, detached = false): Promise<void> {
    await this.#db
      .updateTable("tasksets")
      .set(detached ? { ...UNHELD, detached: 1 } : UNHELD)
      .where("id", "=", id)
      .where("worker", "=", worker)
      .execute();
  }

  /**
   * Adds to an active taskset's waivers and, if it is paused, lets it go on. Unless a worker is at it already, that
   * counts as progress: somebody has decided that it is worth another try.
   */
  async resume(id: string, waivers: readonly string[], by?: Actor): Promise<void> {
    const now = this.clock.now();
    await this.#db.transaction().execute(async (transaction) => {
      const taskset = transaction.updateTable("tasksets").where("id", "=", id);
      // Writing first takes the lock, so that what is read stays true.
      const row = await taskset
        .set({ reason: null, findings: "[]" })
        .where("status", "in", ACTIVE)
        .where("ending", "is", null)
        .returningAll()
        .executeTakeFirst();
      if (!row) return;
      const before = acceptedOf(row);
      const accepted = [...new Set(waivers)].filter((waiver) => !before.includes(waiver));
      const isAttended = row.lease_until > now;
      if (isAttended && accepted.length === 0) return;
      const status = row.status === "paused" ? "running" : row.status;
      const progress_at = isAttended ? row.progress_at : now;
      await taskset.set({ accepted: JSON.stringify([...before, ...accepted]), status, progress_at }).execute();
      await transaction
        .updateTable("tasks")
        .set({ status: "running", detail: null, due_at: 0, moved_at: now })
        .where("taskset_id", "=", id)
        .where("status", "=", "paused")
        .execute();
      await addEvent(transaction, id, now, { action: "resumed", by, accepted });
    });
  }

  /** For progress that AWS has made with no worker looking. */
  async noteProgress(id: string, at: number): Promise<void> {
    const taskset = this.#db.updateTable("tasksets").where("id", "=", id);
    await taskset.set({ progress_at: at }).where("progress_at", "<", at).execute();
  }

  /**
   * Takes the lease from any worker, and commits an active taskset to being cancelled or reaped. False if that is under
   * way already, or if the taskset has got further than `progressAt`.
   */
  beginEnding(
    id: string,
    worker: string,
    event: Happening & { action: Ending },
    progressAt?: number,
  ): Promise<boolean> {
    const now = this.clock.now();
    const { action: ending, detail: reason = null } = event;
    return this.#db.transaction().execute(async (transaction) => {
      const seized = await transaction
        .updateTable("tasksets")
        .set((eb) => ({ ending, reason, worker, lease_until: now + LEASE_MS, fence: eb("fence", "+", 1) }))
        .set({ status: "running", findings: "[]" })
        .where("id", "=", id)
        .where("status", "in", ACTIVE)
        .where("ending", "is", null)
        .where("progress_at", "<=", progressAt ?? Number.MAX_SAFE_INTEGER)
        .returning("id")
        .executeTakeFirst();
      if (seized) await addEvent(transaction, id, now, event);
      return !!seized;
    });
  }

  close(): Promise<void> {
    return this.#db.destroy();
  }
}
