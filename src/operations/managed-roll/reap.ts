import { departures } from "../../aws/rolls.ts";
import { scalingGroupBehind } from "../../aws/scaling-groups.ts";
import { type DescribedUpdate, describeUpdate, updateUnderWay } from "../../aws/updates.ts";
import { isUnderWay } from "../../model/updates.ts";
import { tryToEndTurn } from "../draining/turn.ts";
import { describeGroup } from "../framework/group-state.ts";
import type { LastProgress, Reap, Stalled } from "../framework/reaping.ts";
import { blockersOf, ifReadable, type RollMemo, stillOld, tallyOf } from "./progress.ts";
import { type RollInput, shareOfRoll } from "./task.ts";

/** The task's update. Its worker may have died before it could store the id. */
async function updateOf(context: Stalled<RollInput, RollMemo>): Promise<DescribedUpdate | undefined> {
  const { aws, cluster, target, memo, input } = context;
  const scope = { name: cluster.name, nodegroupName: target };
  const id = memo.updateId ?? (memo.round ? undefined : input.adopts);
  if (id) return describeUpdate(aws, scope, id);
  const update = await updateUnderWay(aws, scope);
  return update && (await shareOfRoll(context, update)) !== "none" ? update : undefined;
}

export const lastReplacement: LastProgress<RollInput, RollMemo> = async (context) => {
  const update = await updateOf(context);
  const group = update && (await scalingGroupBehind(context.aws, await describeGroup(context)));
  if (!update || !group?.AutoScalingGroupName) return undefined;
  return (await departures(context.aws, group.AutoScalingGroupName, update.startedAt))[0];
};

/** There is nothing to tidy: the surge and the cordons are EKS's own. */
export const reapRoll: Reap<RollInput, RollMemo> = async (context) => {
  await tryToEndTurn(context);
  const update = await updateOf(context);
  if (!update || !isUnderWay(update)) return context.probe();
  const tally = await ifReadable(tallyOf(context, update, context.memo.tally));
  const blockers = await blockersOf(context, update);
  const found = [
    tally ? stillOld(tally.old.length, tally.total) : "How many nodes are still old could not be read.",
    blockers.length > 0 ? blockers : "No disruption budget was seen to hold the roll up.",
    `EKS goes on with update ${update.id}, which nothing can stop. The next apply adopts it.`,
  ];
  return { status: "reaped", found: found.flat().join(" "), inAws: `EKS update ${update.id}` };
};
