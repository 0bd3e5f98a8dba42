import {
  type AutoScalingGroup,
  ResumeProcessesCommand,
  SetInstanceProtectionCommand,
  SuspendProcessesCommand,
} from "@aws-sdk/client-auto-scaling";
import type { LaunchTemplateVersion } from "@aws-sdk/client-ec2";
import { given } from "../../../aws/errors.ts";
import { templateVersion } from "../../../aws/launch-templates.ts";
import { mixOf, suspendedIn, templateOf } from "../../../aws/members.ts";
import { inBatches } from "../../../aws/paging.ts";
import type { Member } from "../../../model/live.ts";
import { buysBoth, type Mix, type RollRecord } from "../../../model/roll-record.ts";
import { gone } from "../../../model/trouble.ts";
import { zonesOf } from "../../../model/turnover.ts";
import { givingNotice } from "../../framework/late-calls.ts";
import type { Reach } from "../../framework/task.ts";
import { ensureVersion } from "../../template/version.ts";
import { buying, desiredOf, launching, type OnGroup, updateGroup, writeRecord } from "../scaling-group.ts";
import type { Context } from "./state.ts";

// What a turnover changes on the Auto Scaling group for its own time, and how that is put back.

/** The first evens out zones and the second follows scaling policies. Both would take the surge, or a busy node. */
const PROCESSES = ["AZRebalance", "AlarmNotification"];
const INSTANCES_PER_CALL = 50;

export async function launchedFrom({ aws }: Reach, group: AutoScalingGroup): Promise<LaunchTemplateVersion> {
  const { LaunchTemplateId: id, Version } = templateOf(group) ?? {};
  const found = await templateVersion(aws, id, Version);
  if (found) return found;
  throw gone(`The launch template of ${group.AutoScalingGroupName} is gone. Give it another.`);
}

export async function newRecord(
  context: Reach,
  group: AutoScalingGroup,
  members: readonly Member[],
): Promise<RollRecord> {
  const mix = mixOf(group);
  return {
    v: 1,
    by: context.taskset,
    since: Math.max(0, ...members.map(({ launchedAt = 0 }) => launchedAt)),
    size: desiredOf(group),
    max: given(group.MaxSize, "the group's maximum"),
    peak: desiredOf(group),
    zones: zonesOf(members),
    version: String((await launchedFrom(context, group)).VersionNumber),
    resume: PROCESSES.filter((name) => !suspendedIn(group).includes(name)),
    // The surge would shift the shares of On-Demand and Spot, unless it is steered.
    mix: buysBoth(mix) ? mix : undefined,
  };
}

/** Suspends the record's processes, and has the group launch the new image. Running instances are not affected. */
export async function prepare(on: OnGroup & Context, group: AutoScalingGroup, record: RollRecord): Promise<void> {
  const { input, beforeChange } = on;
  const { scalingGroupName: AutoScalingGroupName, ami: imageId } = input;
  const ScalingProcesses = record.resume.filter((name) => !suspendedIn(group).includes(name));
  if (ScalingProcesses.length > 0) {
    const post = (late?: number): Promise<void> => writeRecord(on, { ...record, late });
    const notice = { of: /^SuspendProcesses/, post, withdraw: () => post(record.late) };
    await givingNotice(on, notice, ({ aws }) =>
      aws.autoscaling.send(new SuspendProcessesCommand({ AutoScalingGroupName, ScalingProcesses })),
    );
  }
  const source = imageId ? await launchedFrom(on, group) : undefined;
  if (!source || source.LaunchTemplateData?.ImageId === imageId) return;
  await beforeChange();
  const id = given(source.LaunchTemplateId, "the template's id");
  const version = await ensureVersion(on, { id, version: String(source.VersionNumber) }, { imageId });
  if (templateOf(group)?.Version !== "$Latest") await updateGroup(on, launching(group, { version }));
}

/** The record has to stay for as long as this holds, or nothing would resume the processes. */
export const mayYetBeSuspended = ({ kube }: Reach, { late = 0 }: RollRecord): boolean => late > kube.now();

/** Auto Scaling passes over a protected instance when it replaces some for other purchase options. */
export async function protect(on: OnGroup, members: readonly Member[], ProtectedFromScaleIn: boolean): Promise<void> {
  const ids = members.flatMap(({ id, inService, isProtected }) =>
    inService && isProtected !== ProtectedFromScaleIn ? id : [],
  );
  await inBatches(ids, INSTANCES_PER_CALL, async (InstanceIds) => {
    await on.beforeChange();
    const request = { AutoScalingGroupName: on.input.scalingGroupName, InstanceIds, ProtectedFromScaleIn };
    await on.aws.autoscaling.send(new SetInstanceProtectionCommand(request));
    return [];
  });
}

/** Puts back the maximum, protection and processes. `mix` has to be what the instances are, or some are replaced. */
export async function restore(
  on: OnGroup,
  group: AutoScalingGroup,
  members: readonly Member[],
  { max, resume, mix }: { readonly max: number; readonly resume: readonly string[]; readonly mix?: Mix },
): Promise<void> {
  const MaxSize = Math.max(max, desiredOf(group));
  const update = { ...buying(group, mix), ...(MaxSize !== group.MaxSize && { MaxSize }) };
  if (Object.keys(update).length > 0) await updateGroup(on, update);
  if (mix && !group.NewInstancesProtectedFromScaleIn) await protect(on, members, false);
  // With no process named, the call would resume those that the user has suspended too.
  if (resume.length === 0) return;
  await on.beforeChange();
  const request = { AutoScalingGroupName: on.input.scalingGroupName, ScalingProcesses: [...resume] };
  await on.aws.autoscaling.send(new ResumeProcessesCommand(request));
}
