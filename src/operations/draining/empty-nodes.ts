import type { V1Pod } from "@kubernetes/client-node";
import pLimit from "p-limit";
import prettyMs from "pretty-ms";
import { z } from "zod";
import {
  controllerOf,
  deletePod,
  evict,
  hasToLeave,
  isFinished,
  isReady,
  podNameOf,
  podsOn,
} from "../../kube/eviction.ts";
import { some } from "../../model/words.ts";
import { failed, type Memo, type Move, type TaskContext, waiting } from "../framework/task.ts";

export const drainSettingsSchema = z.object({ force: z.boolean(), timeoutMs: z.number() });
export type DrainSettings = z.infer<typeof drainSettingsSchema>;

const CALLS_AT_ONCE = 8;
/** As long as EKS waits between nodes. A replacement that takes longer has only its budget to speak for it. */
const RECOVERY_MS = 60_000;

/** How far the emptying of some nodes has come. */
interface Emptying {
  readonly nodes: string;
  /** The pods that were there at the first look. */
  readonly known: readonly string[];
  /** The controllers of those that were Ready, by namespace. */
  readonly owners: Readonly<Record<string, readonly string[]>>;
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

function begin(nodes: string, pods: readonly V1Pod[], now: number): Emptying {
  const owners: Record<string, string[]> = Object.create(null);
  for (const pod of pods.filter(isReady)) {
    const [namespace = "", uid] = [pod.metadata?.namespace, controllerOf(pod)?.uid];
    if (uid) owners[namespace] = [...new Set([...(owners[namespace] ?? []), uid])];
  }
  return { nodes, known: pods.map(uidOf), owners, fewest: pods.length, since: now };
}

/** Makes the next move in emptying some cordoned nodes, or gives nothing once they may be taken away. */
export async function emptyNodes(
  context: Context,
  names: readonly string[],
  settings: DrainSettings,
): Promise<Move | undefined> {
  const { kube, now, remember } = context;
  const limit = pLimit(CALLS_AT_ONCE);
  const pods = (await limit.map(names, (name) => podsOn(kube, name))).flat().filter(hasToLeave);
  const nodes = names.join(" ");
  let emptying = context.memo.emptying?.nodes === nodes ? context.memo.emptying : begin(nodes, pods, now);
  const { known } = emptying;
  // A pod that tolerates the cordon may be sent back for ever, so its replacements are not waited for.
  const returned = (pod: V1Pod): boolean => !known.includes(uidOf(pod));
  const first = pods.filter((pod) => !returned(pod));
  if (first.length < emptying.fewest) emptying = { ...emptying, fewest: first.length, since: now };
  if (pods.length === 0 && context.memo.emptying?.nodes !== nodes) return undefined;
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
  const where = (pod: V1Pod): string => `${podNameOf(pod)} on ${pod.spec?.nodeName}`;
  const [blocker] = refused;
  const state = blocker
    ? `${some(
        refused.map(({ pod }) => where(pod)),
        10,
      )} cannot be evicted. ${blocker.reason}`
    : `${some(first.map(where), 10)} has yet to stop.`;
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

/** Waits a while for the pods that were last evicted to be Ready elsewhere, so that the next node does not take the rest. */
export async function recovery({ kube, memo, now }: Context): Promise<Move | undefined> {
  if (!memo.emptying || now - memo.emptying.since > RECOVERY_MS) return undefined;
  const lists = Object.entries(memo.emptying.owners).map(async ([namespace, owners]) =>
    (await kube.list<V1Pod>(`/api/v1/namespaces/${namespace}/pods`)).filter((pod) =>
      owners.includes(controllerOf(pod)?.uid ?? ""),
    ),
  );
  const starting = (await Promise.all(lists))
    .flat()
    .filter((pod) => pod.spec?.nodeName && !isReady(pod) && !isTerminating(pod) && !isFinished(pod));
  return starting.length > 0 ? waiting(`waiting for ${some(starting.map(podNameOf))} to be Ready`) : undefined;
}
