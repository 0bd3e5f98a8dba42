import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { describeScalingGroup, instancesOf } from "../../../aws/scaling-groups.ts";
import { hasToLeave } from "../../../kube/eviction.ts";
import { type Mix, onDemandOf, type RollRecord, zoneKey } from "../../../model/roll-record.ts";
import { isFresh, onDemandIn, zonesOf } from "../../../model/turnover.ts";
import { plural } from "../../../model/words.ts";
import { persistently } from "../../draining/group-nodes.ts";
import { endTurn, rivalOf } from "../../draining/turn.ts";
import {
  desiredOf,
  isLaunching,
  launchFailure,
  launching,
  type OnGroup,
  plannedGroup,
  recordOf,
  updateGroup,
  writeRecord,
} from "../scaling-group.ts";
import { launchedFrom, mayChangeLate, restore } from "./hold.ts";
import { freeNodes, markNodes, podsOf, terminate } from "./nodes.ts";
import { isUp, type Machine, machinesIn } from "./state.ts";

/** Gives the old nodes back, and takes away as much of the surge as is empty. It evicts nothing. Says what is left. */
export const undoTurnover = (context: Omit<OnGroup, "beforeChange">): Promise<string | undefined> =>
  persistently(async () => {
    const on = { ...context, beforeChange: async () => {} };
    const rival = await rivalOf(on);
    if (rival) return `The taskset ${rival} of another machine is at work on ${on.target}, which is left to it.`;
    const found = await plannedGroup(on);
    const record = "group" in found ? recordOf(found.group) : undefined;
    // Another taskset may have carried the roll on.
    const left = "group" in found && record?.by === on.taskset ? await putBack(on, found.group, record) : undefined;
    await endTurn(on);
    return left;
  });

async function putBack(on: OnGroup, before: AutoScalingGroup, record: RollRecord): Promise<string | undefined> {
  const machines = await machinesIn(on, before);
  const fresh = machines.filter((machine) => isFresh(machine, record));
  const isStuck = machines.length < record.peak || !fresh.every(isUp);
  await freeNodes(on, machines);
  let desired = Math.max(record.size, Math.min(record.peak, machines.length));
  if (desired < record.peak && !(await callOffLaunch(on, machines.length, desired, record.peak))) {
    await pointBack(on, before, record);
    return `${on.target} is launching an instance, and stays prepared for its roll. Once that has come, \`daytwo taskset cancel ${on.taskset}\` removes it and restores the group.`;
  }

  let left = machines;
  for (const machine of fresh.toSorted((a, b) => Number(isUp(a)) - Number(isUp(b)))) {
    const zone = zoneKey(machine.zone);
    const isSpare = left.length > record.size && (zonesOf(left)[zone] ?? 0) > (record.zones[zone] ?? 0);
    const decrement = desired >= left.length;
    if (!isSpare || !(await removeIfEmpty(on, before, machine, decrement))) continue;
    left = left.filter((other) => other !== machine);
    desired -= Number(decrement);
  }

  if (isStuck || !left.some((machine) => fresh.includes(machine))) await pointBack(on, before, record);
  const found = await plannedGroup(on);
  return "group" in found ? conclude(on, found.group, { ...record, peak: desired }, left) : undefined;
}

/**
 * Lowers the size again, but only if the launch fails. Any other may yet show, and Auto Scaling would then choose what
 * goes. It keeps trying after a failure, so a second look follows, and the size goes back up if a launch slipped in.
 */
async function callOffLaunch(on: OnGroup, count: number, desired: number, peak: number): Promise<boolean> {
  const isComing = async (): Promise<boolean> =>
    (await isLaunching(on)) ||
    instancesOf(await describeScalingGroup(on.aws, on.input.scalingGroupName)).length > count;
  if (!(await launchFailure(on)) || (await isComing())) return false;
  await updateGroup(on, { DesiredCapacity: desired });
  const isCalledOff = !(await isComing());
  if (isCalledOff) on.report?.(`Lowered the size of ${on.target} to ${desired}, since its launch had failed.`);
  else await updateGroup(on, { DesiredCapacity: peak });
  return isCalledOff;
}

async function pointBack(on: OnGroup, group: AutoScalingGroup, { version }: RollRecord): Promise<void> {
  if (String((await launchedFrom(on, group)).VersionNumber) === version) return;
  await updateGroup(on, launching(group, { version }));
  on.report?.(`Pointed ${on.target} back at version ${version} of its launch template.`);
}

/** The node is cordoned for the look at its pods, so that none comes before it goes. */
export async function removeIfEmpty(
  on: OnGroup,
  group: AutoScalingGroup,
  { id }: Machine,
  decrement: boolean,
): Promise<boolean> {
  const look = async (): Promise<Machine[]> => (await machinesIn(on, group)).filter((machine) => machine.id === id);
  const own = await look();
  await markNodes(on, own, own, false);
  for (const machine of own) {
    if ((await podsOf(on, machine)).some(hasToLeave) || !(await terminate(on, machine, decrement))) continue;
    on.report?.(`Terminated the spare instance ${id}, which ran no pods.`);
    return true;
  }
  await markNodes(on, await look(), [], false);
  return false;
}

/** The record stays for as long as putting something back would have Auto Scaling take a node undrained. */
async function conclude(
  on: OnGroup,
  group: AutoScalingGroup,
  record: RollRecord,
  left: readonly Machine[],
): Promise<string | undefined> {
  const extra = left.length - record.size;
  const counts = (group.AvailabilityZones ?? []).map((zone) => zonesOf(left)[zoneKey(zone)] ?? 0);
  const uneven = extra > 0 && Math.max(...counts) - Math.min(...counts) > 1 && record.resume.includes("AZRebalance");
  const halfway = !!record.mix && onDemandOf(record.mix, left.length) !== onDemandIn(left);
  const mix: Mix | undefined = halfway ? [onDemandIn(left), 0] : record.mix;
  const resume = record.resume.filter((name) => !uneven || name !== "AZRebalance");
  await restore(on, { ...group, DesiredCapacity: Math.min(desiredOf(group), record.peak) }, left, record, {
    resume,
    mix,
  });
  const remains = [
    extra > 0 &&
      `keeps ${plural(extra, "node")} beyond its size, where pods have moved or an instance is still starting`,
    mayChangeLate(on, record) && "may still have its processes changed by an interrupted call",
    uneven && "has AZRebalance suspended",
    halfway && `is set to ${plural(onDemandIn(left), "On-Demand instance")} and Spot for the rest, as it has now`,
  ].filter((words) => words !== false);
  await writeRecord(on, remains.length > 0 ? record : undefined);
  if (remains.length === 0) on.report?.(`Put back the settings of ${on.target} that its roll had set aside.`);
  return remains.length > 0
    ? `${on.target} ${remains.join(", and ")}. The next apply carries on from there.`
    : undefined;
}
