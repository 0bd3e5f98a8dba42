import { type Kysely, sql } from "kysely";
import { type Clock, systemClock } from "../model/clock.ts";
import type { Tables } from "./schema.ts";

const SET_EVERY_MS = 10_000;

/** This machine's clock, set by PostgreSQL's once it follows that. Leases are times, on which all machines have to agree. */
export class DatabaseClock implements Clock {
  readonly sleep = systemClock.sleep;
  #aheadMs = 0;
  #timer: NodeJS.Timeout | undefined;

  now(): number {
    return systemClock.now() + this.#aheadMs;
  }

  async follow(db: Kysely<Tables>): Promise<void> {
    await this.#set(db);
    this.#timer = setInterval(() => this.#set(db).catch(() => undefined), SET_EVERY_MS).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #set(db: Kysely<Tables>): Promise<void> {
    const asked = systemClock.now();
    const { now } = await db
      .selectNoFrom(sql<number>`floor(extract(epoch from clock_timestamp()) * 1000)::bigint`.as("now"))
      .executeTakeFirstOrThrow();
    // The database read its clock between the question and the answer. It moves no further than that proves, so a slow
    // answer does no harm.
    this.#aheadMs = Math.min(Math.max(this.#aheadMs, now - systemClock.now()), now - asked);
  }
}
