import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { z } from "zod";
import { membersOf } from "../../aws/members.ts";
import { onDemandOf } from "../../model/roll-record.ts";
import { onDemandIn } from "../../model/turnover.ts";
import { operation, selfManagedPairs, step } from "../framework/operation.ts";
import { failed, succeeded, waiting } from "../framework/task.ts";
import { reapTurnover } from "../reaping/turnover.ts";
import { distributionEditOf, distributionRefusals, type Settings, settingsSchema } from "./distribution.ts";
import { routeOf } from "./route.ts";
import { buying, desiredOf, launching, plannedGroup, type Update, updateGroup } from "./scaling-group.ts";
import { turnoverDraft, turnoverRefusals } from "./turnover/draft.ts";
import { type TurnoverMemo, turnoverInput } from "./turnover/state.ts";
import { turnOver } from "./turnover/turn-over.ts";
import { undoTurnover } from "./turnover/undo.ts";

const input = turnoverInput.extend({ settings: settingsSchema, turnsOver: z.boolean() });

/** Changes a self-managed group's `instancesDistribution`, and replaces the instances that no longer fit it. */
export const nodegroupSpot = operation<z.infer<typeof input>, TurnoverMemo>({
  id: "nodegroup.spot",
  input,

  *diff(situation) {
    for (const [wanted, present] of selfManagedPairs(situation)) {
      const edit = distributionEditOf(wanted, present, situation);
      const { settings, settingChanges } = edit;
      if (settingChanges.length + edit.mixChanges.length === 0) continue;
      const refusals = [...distributionRefusals(wanted, present, edit, situation)];
      yield* refusals;

      // The group's last roll takes the purchase options along, so that its nodes turn over once.
      const route = routeOf(wanted, present, situation);
      const rolls = Array.isArray(route) && route.length > 0;
      const changes = [...settingChanges, ...(rolls ? [] : edit.mixChanges)];
      const mix = rolls ? undefined : edit.mix;
      const turnsOver = edit.turnsOver && !rolls;
      const draft = turnoverDraft(wanted, present, { mix, stage: situation.finalVersion }, situation);
      const own = { changes, input: { ...draft.input, settings, turnsOver } };
      if (turnsOver) {
        if (refusals.length === 0) yield* turnoverRefusals(wanted, present, true, situation);
        yield step({ ...draft, ...own });
      } else if (changes.length > 0) {
        const notes = ["This bears only on future instances. None is replaced for it."];
        yield step({ target: present.name, ...own, stage: situation.live.version, stack: present.stack, notes });
      }
    }
  },

  async task(context) {
    const { aws, target, input, memo, remember } = context;
    if (memo.record) return turnOver(context);
    const on = { ...context, beforeChange: () => remember(memo) };
    const found = await plannedGroup(context);
    if ("status" in found) return found;
    const { group } = found;
    const update = settingsUpdate(group, input.settings);
    if (update) {
      await updateGroup(on, update);
      return input.mix ? waiting("changing what the group launches") : succeeded;
    }
    if (input.turnsOver) return turnOver(context);

    const purchase = buying(group, input.mix);
    if (!input.mix || !purchase.MixedInstancesPolicy) return succeeded;
    if (onDemandIn(await membersOf(aws, group)) !== onDemandOf(input.mix, desiredOf(group))) {
      return failed(`${target} has changed since the plan, and Auto Scaling would now replace instances. Plan again.`);
    }
    await updateGroup(on, purchase);
    return succeeded;
  },

  async reap(context) {
    const { input, memo } = context;
    const found = await plannedGroup(context);
    const isTurning =
      memo.record || (input.turnsOver && "group" in found && !settingsUpdate(found.group, input.settings));
    return isTurning ? reapTurnover(context) : context.probe();
  },

  undo: undoTurnover,
});

/** Undefined if the group has these settings. */
function settingsUpdate(group: AutoScalingGroup, settings: Settings): Update | undefined {
  const { instanceTypes, maxPrice, spotInstancePools, spotAllocationStrategy, capacityRebalance } = settings;
  const types = instanceTypes && [...new Set(instanceTypes)];
  const policy = group.MixedInstancesPolicy;
  const present = policy?.InstancesDistribution;
  const pairs = [
    [types?.join(), policy?.LaunchTemplate?.Overrides?.map(({ InstanceType }) => InstanceType).join()],
    [maxPrice, Number(present?.SpotMaxPrice)],
    [spotInstancePools, present?.SpotInstancePools],
    [spotAllocationStrategy, present?.SpotAllocationStrategy],
    [capacityRebalance, group.CapacityRebalance ?? false],
  ];
  if (pairs.every(([want, have]) => want === undefined || want === have)) return undefined;
  const distribution = {
    ...(maxPrice && { SpotMaxPrice: String(maxPrice) }),
    ...(spotInstancePools && { SpotInstancePools: spotInstancePools }),
    ...(spotAllocationStrategy && { SpotAllocationStrategy: spotAllocationStrategy }),
  };
  return { ...launching(group, { instanceTypes: types, distribution }), CapacityRebalance: capacityRebalance };
}
