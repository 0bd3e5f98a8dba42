import { mixOf } from "../../aws/members.ts";
import { isFresh, isOutdated, onDemandIn, unwantedIn } from "../../model/turnover.ts";
import { plural } from "../../model/words.ts";
import type { ReapContext, Reaping } from "../framework/reaping.ts";
import { plannedGroup, recordOf } from "../self-managed/scaling-group.ts";
import { launchedFrom, newRecord } from "../self-managed/turnover/hold.ts";
import { freeNodes } from "../self-managed/turnover/nodes.ts";
import { goalOf, isUp, machinesIn, type TurnoverInput, type TurnoverMemo } from "../self-managed/turnover/state.ts";
import { finish } from "../self-managed/turnover/turn-over.ts";

/** Ends a turnover that has replaced every node. Any other is left to `undoTurnover`. */
export async function reapTurnover(context: ReapContext<TurnoverInput, TurnoverMemo>): Promise<Reaping> {
  const { taskset, target, input, memo } = context;
  const planned = await plannedGroup(context);
  if ("status" in planned) return context.probe();
  const { group } = planned;
  const tagged = recordOf(group);
  const machines = await machinesIn(context, group);
  const record = tagged ?? (await newRecord(context, group, machines));
  const goal = goalOf(input, record);

  const counts = [
    input.ami ? `${machines.filter((each) => !isOutdated(each, goal)).length} with the image ${input.ami}` : [],
    input.mix ? `${onDemandIn(machines)} On-Demand, where ${goal.onDemand} should be` : [],
  ].flat();
  const found = `${[`${target} has ${plural(machines.length, "instance")}`, ...counts].join(", ")}.`;
  if (tagged && tagged.by !== taskset) {
    return { status: "reaped", found: `${found} Its roll is that of the taskset ${tagged.by}, and is left alone.` };
  }

  const launchesIt = !input.ami || (await launchedFrom(context, group)).LaunchTemplateData?.ImageId === input.ami;
  const buysIt = !!tagged || !input.mix || input.mix.join() === mixOf(group).join();
  const isReplaced =
    machines.length === record.size &&
    record.peak === record.size &&
    unwantedIn(machines, goal).length === 0 &&
    machines.every((each) => isUp(each) || !isFresh(each, goal));
  if (!(launchesIt && buysIt && isReplaced)) {
    return { status: "reaped", found: tagged || memo.record ? found : `${found} No node had been disturbed.` };
  }

  const on = { ...context, beforeChange: async (): Promise<void> => {} };
  await freeNodes(on, machines);
  await finish(on, group, machines, tagged);
  if (tagged) context.report(`Put back the settings of ${target} that its roll had set aside.`);
  return { status: "succeeded", found };
}
