import type { V1Node, V1Pod } from "@kubernetes/client-node";
import pLimit from "p-limit";
import prettyMs from "pretty-ms";
import { z } from "zod";
import { nameOf } from "../../kube/cordon.ts";
import { deletePod, evict, hasToLeave, podNameOf, podsOn, toleratesCordon } from "../../kube/eviction.ts";
import { some } from "../../model/words.ts";
import { failed, type Memo, type Move, type TaskContext, waiting } from "../framework/task.ts";
import { cordonAll } from "./group-nodes.ts";

export const drainSettingsSchema = z.object({ force: z.boolean(), timeoutMs: z.number() });
export type DrainSettings = z.infer<typeof drainSettingsSchema>;

const CALLS_AT_ONCE = 8;

/** How far the emptying of some nodes has come. */
interface Emptying {
  readonly nodes: string;
  /** The pods that were there at the first look. */
  readonly known: readonly string[];
  /** The fewest pods that have been left, and since when. */
  readonly fewest: number;
  readonly since: number;
}

export interface EmptyingMemo extends Memo {
  readonly emptying?: Emptying;
}

type Context = TaskContext<unknown, EmptyingMemo>;

const uidOf = ({ metadata }: V1Pod): string => metadata?.uid ?? "";
const isTerminating = ({ metadata }: V1Pod): boolean => !!metadata?.deletionTimestamp;

const where = (pod: V1Pod): string => `${podNameOf(pod)} on ${pod.spec?.nodeName}`;

async function leavingPods({ kube }: Context, names: readonly string[]): Promise<V1Pod[]> {
  return (await pLimit(CALLS_AT_ONCE).map(names, (name) => podsOn(kube, name))).flat().filter(hasToLeave);
}

/** Makes the next move in emptying some cordoned nodes, or gives nothing once they may be taken away. */
export async function emptyNodes(
  context: Context,
  names: readonly string[],
  settings: DrainSettings,
): Promise<Move | undefined> {
  const { kube, now, remember } = context;
  const limit = pLimit(CALLS_AT_ONCE);
  const pods = await leavingPods(context, names);
  if (pods.length === 0) return undefined;
  const nodes = names.join(" ");
  let emptying =
    context.memo.emptying?.nodes === nodes
      ? context.memo.emptying
      : { nodes, known: pods.map(uidOf), fewest: pods.length, since: now };
  const { known } = emptying;
  // A pod that tolerates the cordon may be sent back for ever, so its replacements are not waited for.
  const returned = (pod: V1Pod): boolean => toleratesCordon(pod) && !known.includes(uidOf(pod));
  const first = pods.filter((pod) => !returned(pod));
  if (first.length < emptying.fewest) {
    emptying = { ...emptying, fewest: first.length, since: now };
    await context.progress();
  }

  await remember({ ...context.memo, emptying });

  const due = (first.length > 0 ? first : pods).filter((pod) => !isTerminating(pod));
  const answers = await limit.map(due, async (pod) => ({ pod, refusal: await evict(kube, pod) }));
  const refused = answers.flatMap(({ pod, refusal }) => (refusal ? { pod, ...refusal } : []));
  if (first.length === 0 && refused.length === 0) return undefined;

  const overdue = now - emptying.since > settings.timeoutMs;
  if (settings.force) {
    const forced = await limit.map(refused, async ({ pod, isFinal }) => (overdue || (await isFinal()) ? [pod] : []));
    await limit.map(forced.flat(), (pod) => deletePod(kube, pod));
    if (forced.flat().length > 0) return waiting(`deleting ${some(forced.flat().map(podNameOf))} against the budget`);
  }
  const [blocker] = refused;
  const state = blocker
    ? `${some(
        refused.map(({ pod }) => where(pod)),
        10,
      )} cannot be evicted. ${blocker.reason}`
    : `waiting for ${some(first.map(where), 10)} to stop.`;
  // A pod that is within its grace period is not late, however long that is.
  const stopping =
    answers.length > refused.length ||
    first.some((pod) => new Date(pod.metadata?.deletionTimestamp ?? 0).getTime() > now);
  if (!overdue || stopping) return waiting(state);
  const next = blocker
    ? "Loosen the budget, or use --force-eviction,"
    : "Find what holds it, such as a finalizer or a dead node,";
  return failed(
    `No pod has left for ${prettyMs(settings.timeoutMs, { verbose: true })}: ${state} No node was removed. ${next} and apply again.`,
  );
}

/**
 * The last look before drained nodes are removed. No forecast covers a pod that has come since, so that fails the step.
 * Only those that tolerate the cordon are evicted again. The caller has the turn.
 */
export async function confirmEmpty(
  context: Context,
  nodes: readonly V1Node[],
  settings: DrainSettings,
): Promise<Move | undefined> {
  await cordonAll(context, nodes);
  const pods = await leavingPods(context, nodes.map(nameOf));
  const newcomers = pods.filter((pod) => !isTerminating(pod) && !toleratesCordon(pod));
  if (newcomers.length > 0) {
    return failed(
      `Pods have come since the plan or the drain: ${some(newcomers.map(where), 10)}. No node that runs one was removed. Apply again.`,
    );
  }
  const memo = context.interrupted ? { ...context.memo, emptying: undefined } : context.memo;
  return pods.length > 0 ? emptyNodes({ ...context, memo }, nodes.map(nameOf), settings) : undefined;
}
