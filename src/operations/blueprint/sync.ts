import prettyMs from "pretty-ms";
import { Discovery } from "../../kube/discovery.ts";
import { type Claim, holdLease, releaseLease } from "../../kube/lease.ts";
import type { BundledAddon } from "../../model/blueprint/definition.ts";
import { contentDigest } from "../../model/blueprint/inventory.ts";
import { digest } from "../../model/digest.ts";
import { DaytwoError, unlessExpected } from "../../model/errors.ts";
import { isSetback, ServiceError } from "../../model/trouble.ts";
import { failed, type Move, type Reach, succeeded, type Task, type TaskContext, waiting } from "../framework/task.ts";
import { applyChart } from "./charts.ts";
import { type SyncInput, unpack } from "./input.ts";
import { Ledger } from "./ledger.ts";
import { applyManifests } from "./manifests.ts";
import { awaitHealth } from "./readiness.ts";
import { recordBlueprint, recordUnfinished } from "./recording.ts";
import { removeDropped } from "./removal.ts";
import type { Holdup, Session, SyncMemo } from "./session.ts";

type Context = TaskContext<SyncInput, SyncMemo>;

const claimOf = (holder: string): Claim => ({ name: "daytwo-blueprint", holder, share: "sync" });
const RENEW_EVERY_MS = 10_000;
const REMOVAL_TIMEOUT_MS = 10 * 60_000;

async function install(session: Session, addon: BundledAddon): Promise<Holdup | undefined> {
  const { ledger } = session;
  const { name, version, chart } = addon;
  const whole = { name, version, digest: contentDigest(addon), placed: digest(session.placement) };
  if (session.memo().unchanged === undefined) {
    const before = ledger.recordOf(name);
    await session.note({ unchanged: before?.digest === whole.digest && before.placed === whole.placed });
  }
  if (!session.memo().applied) {
    await ledger.record({ name, version: ledger.recordOf(name)?.version ?? version });
    const holdup = await (chart ? applyChart(session, addon, chart) : applyManifests(session, addon));
    if (holdup) return holdup;
    await session.note({ applied: true, left: undefined, since: undefined });
    // Helm may have taken minutes, so the time for health is counted from the next move.
    if (session.memo().helm) return { why: "helm has applied it." };
  }
  const holdup = await awaitHealth(session, addon);
  if (!holdup) await ledger.record(whole);
  return holdup;
}

async function sessionOf(
  context: Context,
  { bundle, placement, takeOver }: NonNullable<SyncInput["sync"]>,
): Promise<Session> {
  const { aws, kube, cluster, taskset, now, interrupted } = context;
  // The time in which nobody looked does not count against a timeout.
  let memo: SyncMemo = { ...context.memo, since: (!interrupted && context.memo.since) || now };
  let renewed = performance.now();
  const note = async (more: SyncMemo = {}): Promise<void> => {
    memo = { ...memo, ...more };
    await context.remember(memo);
    if (performance.now() - renewed < RENEW_EVERY_MS) return;
    renewed = performance.now();
    const other = await holdLease(kube, claimOf(taskset));
    if (other) throw new ServiceError(`The taskset ${other} has begun to sync the blueprint.`, "busy");
  };
  await note();
  // The same contents always have the same mark, so a new taskset carries on from one that failed.
  const ledger = await Ledger.open(kube, digest(bundle).slice(0, 12), note);
  const discovery = new Discovery(kube);
  return {
    aws,
    kube,
    cluster,
    taskset,
    now,
    addons: unpack(bundle),
    placement,
    takeOver,
    ledger,
    discovery,
    memo: () => memo,
    note,
  };
}

async function nextMove(context: Context, sync: NonNullable<SyncInput["sync"]>): Promise<Move> {
  if (context.memo.done === undefined) {
    await context.remember({});
    await recordUnfinished(context, sync.takeOver);
  }
  const { done = 0 } = context.memo;
  const session = await sessionOf({ ...context, memo: { ...context.memo, done } }, sync);
  const addon = session.addons[done];
  const holdup = await (addon ? install(session, addon) : removeDropped(session));
  if (holdup) {
    const subject = addon ? `The add-on ${addon.name}` : "Removing what the blueprint drops";
    const timeoutMs = addon?.timeoutMs ?? REMOVAL_TIMEOUT_MS;
    if (holdup.hopeless) return failed(`${subject} cannot go on. ${holdup.why}`);
    if (context.now - (session.memo().since ?? context.now) <= timeoutMs)
      return waiting(`${addon?.name ?? "removing"}: ${holdup.why}`);
    const longer = addon ? ", or raise spec.artifact.options.timeout," : "";
    return failed(
      `${subject} got no further in ${prettyMs(timeoutMs, { verbose: true })}. ${holdup.why} Put that right${longer} and apply again.`,
    );
  }
  if (addon) {
    await context.remember({ done: done + 1 });
    await context.progress();
    return waiting(`${addon.name} is healthy, ${done + 1} of ${session.addons.length}`);
  }
  await session.note();
  await recordBlueprint(context, context.input.tags);
  return succeeded;
}

/** Installs one add-on after another, then removes what is dropped, and only then records the blueprint. */
export const syncBlueprint: Task<SyncInput, SyncMemo> = async (context) => {
  const { kube, taskset, input } = context;
  await context.remember(context.memo);
  if (!input.sync) {
    await recordBlueprint(context, input.tags);
    return succeeded;
  }
  const other = await holdLease(kube, claimOf(taskset));
  if (other) {
    await context.remember({});
    return waiting(`waiting for the taskset ${other}, which is syncing the blueprint`);
  }
  const move = await nextMove(context, input.sync).catch((error: unknown) => {
    if (!(error instanceof DaytwoError) || isSetback(error)) throw error;
    return failed(error.message);
  });
  if (move.status !== "running") await releaseSyncLease(context);
  return move;
};

/** A Lease that cannot be given back runs out in a minute. */
export async function releaseSyncLease({ kube, taskset, input }: Reach & { readonly input: SyncInput }): Promise<void> {
  if (input.sync) await releaseLease(kube, claimOf(taskset)).catch(unlessExpected);
}
