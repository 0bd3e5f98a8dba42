import { departures, oldInstances } from "../../aws/rolls.ts";
import { describeScalingGroup, instancesOf, scalingGroupBehind } from "../../aws/scaling-groups.ts";
import type { DescribedUpdate } from "../../aws/updates.ts";
import { heldPods } from "../../kube/held-pods.ts";
import { unlessExpected } from "../../model/errors.ts";
import { type EksUpdate, isUnderWay } from "../../model/updates.ts";
import { plural, some } from "../../model/words.ts";
import type { UpdateMemo } from "../framework/eks-update.ts";
import { describeGroup } from "../framework/group-state.ts";
import type { Reach, TaskContext } from "../framework/task.ts";

/** How far one update has come. Only an old instance's going counts, so no autoscaler's launches pass for progress. */
interface Tally {
  readonly updateId: string;
  readonly scalingGroup: string;
  readonly old: readonly string[];
  readonly total: number;
}

export interface RollMemo extends UpdateMemo {
  readonly tally?: Tally;
}

/** For what a roll can be followed without. */
export const ifReadable = <T>(reading: Promise<T>): Promise<T | undefined> =>
  reading.catch((error: unknown) => void unlessExpected(error));

/** After the first time, it takes one call. */
export async function tallyOf(reach: Reach, update: EksUpdate, known: Tally | undefined): Promise<Tally | undefined> {
  const { aws } = reach;
  if (known?.updateId === update.id) {
    const running = new Set(instancesOf(await describeScalingGroup(aws, known.scalingGroup)).map(({ id }) => id));
    return { ...known, old: known.old.filter((id) => running.has(id)) };
  }
  const group = await scalingGroupBehind(aws, await describeGroup(reach));
  const scalingGroup = group?.AutoScalingGroupName;
  if (!scalingGroup) return undefined;
  // In this order, an instance that goes between the two is not counted twice.
  const gone = (await ifReadable(departures(aws, scalingGroup, update.startedAt))) ?? [];
  const old = await oldInstances(aws, group, update.startedAt);
  return { updateId: update.id, scalingGroup, old, total: old.length + gone.length };
}

export const stillOld = (old: number, total: number): string =>
  `${old} of ${plural(total, "node")} ${old === 1 ? "is" : "are"} still old.`;

/** EKS names no pod, neither while it waits for one nor when it gives up. */
export async function blockersOf({ kube, target }: Reach, update: DescribedUpdate): Promise<string[]> {
  const evicting = isUnderWay(update) || update.errors?.some(({ errorCode }) => errorCode === "PodEvictionFailure");
  const held = evicting ? await ifReadable(heldPods(kube, target, isUnderWay(update))) : [];
  return held?.length ? [`No disruption is allowed for ${some(held)}.`] : [];
}

/** Notes the old instances that have gone, and says how the roll stands. */
export async function watchRoll(context: TaskContext<unknown, RollMemo>, update: DescribedUpdate): Promise<string[]> {
  const { memo, interrupted } = context;
  const [tally, blockers] = await Promise.all([
    ifReadable(tallyOf(context, update, memo.tally)),
    blockersOf(context, update),
  ]);
  if (!tally) return blockers;
  const { old, total } = tally;
  if (old.length !== memo.tally?.old.length || update.id !== memo.tally.updateId) {
    // What went while nobody looked may have gone hours ago. The reaper asks AWS when.
    await (memo.tally && !interrupted ? context.progress : context.remember)({ ...memo, tally });
  }
  const replaced = `${total - old.length} of ${plural(total, "node")} replaced.`;
  return [isUnderWay(update) ? replaced : stillOld(old.length, total), ...blockers];
}
