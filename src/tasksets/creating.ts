import { randomBytes, randomUUID } from "node:crypto";
import type { Kysely } from "kysely";
import { countFates } from "../model/forecast.ts";
import type { Actor, Planned } from "../model/history.ts";
import type { Plan } from "../model/plan.ts";
import { addEvent } from "./events.ts";
import { newestOn } from "./listing.ts";
import type { Tables } from "./schema.ts";
import type { Sealer } from "./sealing.ts";

export interface Origin {
  readonly by?: Actor;
  readonly retryOf?: string;
  /** The newest taskset on the cluster when that was read for the plan, or null for none. It still has to be. */
  readonly after?: string | null;
  /** At most one taskset is ever made with a key. */
  readonly once?: { readonly key: string; readonly fingerprint: string };
  /** Whether a server is to work on it. */
  readonly served?: boolean;
}

class Overtaken extends Error {}

export async function createTaskset(
  db: Kysely<Tables>,
  sealer: Sealer,
  now: number,
  { cluster, steps, signIn, verdict, findings, forecast, request }: Plan,
  accepted: readonly string[],
  { by, retryOf, after, once, served }: Origin,
): Promise<string | undefined> {
  const planned: Planned = { verdict, findings: [...findings], fates: forecast ? countFates(forecast.pods) : {} };
  const id = `ts-${randomBytes(5).toString("hex")}`;
  const sealed = await sealer.seal(steps);
  const sign_in = signIn && JSON.stringify(await sealer.sealSignIn(signIn));
  const creating = db.transaction().execute(async (transaction) => {
    const created = await transaction
      .insertInto("tasksets")
      .values({
        id,
        serial: 0,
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
        once: once?.key,
        fingerprint: once?.fingerprint,
        next_at: served ? now : null,
        retry_of: retryOf,
        planned: JSON.stringify(planned),
        created_at: now,
        progress_at: now,
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    if (!created) return undefined;

    // The cluster is held from here on, so what is read now of its other tasksets stays true.
    const before = await newestOn(transaction, cluster.arn).where("id", "!=", id).executeTakeFirst();
    if (after !== undefined && after !== (before?.id ?? null)) throw new Overtaken();
    await transaction
      .updateTable("tasksets")
      .set((eb) => ({
        serial: eb.selectFrom("tasksets").select((all) => all(all.fn.max("serial"), "+", 1).as("next")),
      }))
      .where("id", "=", id)
      .execute();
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
  return creating.catch((error: unknown) => {
    if (!(error instanceof Overtaken)) throw error;
    return undefined;
  });
}
