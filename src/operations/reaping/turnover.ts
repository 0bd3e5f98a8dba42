import { mixOf } from "../../aws/members.ts";
import { isFresh, isOutdated, leaversOf, onDemandIn, unwantedIn } from "../../model/turnover.ts";
import { plural } from "../../model/words.ts";
import type { ReapContext, Reaping } from "../framework/reaping.ts";
import { plannedGroup, recordOf } from "../self-managed/scaling-group.ts";
import { launchedFrom, mayChangeLate, newRecord } from "../self-managed/turnover/hold.ts";
import { freeNodes, isGoing } from "../self-managed/turnover/nodes.ts";
import { goalOf, isUp, machinesIn, type TurnoverInput, type TurnoverMemo } from "../self-managed/turnover/state.ts";
import { finish } from "../self-managed/turnover/turn-over.ts";
import { removeIfEmpty } from "../self-managed/turnover/undo.ts";

/** Ends a turnover that has replaced every node, and has at most its empty surge left. Any other is left to `undoTurnover`. */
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
  const spare = leaversOf(machines, goal, (each) => isGoing(context, each));
  const staying = machines.filter((each) => !spare.includes(each));
  const isReplaced =
    machines.length === record.peak &&
    spare.every((each) => isFresh(each, goal)) &&
    unwantedIn(staying, goal).length === 0 &&
    staying.every((each) => isUp(each) || !isFresh(each, goal));
  if (!(launchesIt && buysIt && isReplaced) || mayChangeLate(context, record)) {
    return { status: "reaped", found: tagged || memo.record ? found : `${found} No node had been disturbed.` };
  }

  const on = { ...context, beforeChange: async (): Promise<void> => {} };
  for (const machine of spare) {
    if (!(await removeIfEmpty(on, group, machine, true))) return { status: "reaped", found };
  }
  await freeNodes(on, staying);
  await finish(on, { ...group, DesiredCapacity: record.size }, staying, tagged);
  if (tagged) context.report(`Put back the settings of ${target} that its roll had set aside.`);
  return { status: "succeeded", found };
}
