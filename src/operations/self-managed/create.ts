import { type AutoScalingGroup, CreateAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import { referencesOfScalingGroup } from "../../aws/references.ts";
import { describeScalingGroup } from "../../aws/scaling-groups.ts";
import { fromTagList, toTagList } from "../../aws/shapes.ts";
import { groupsToCreate } from "../../model/new-groups.ts";
import { MADE_FOR_TAG, madeFor, UNFINISHED_TAG } from "../../model/ownership.ts";
import { machinesOf } from "../draining/group-nodes.ts";
import { operation } from "../framework/operation.ts";
import { failed, type Move, succeeded, type TaskContext, waiting } from "../framework/task.ts";
import { awaitFirstNodes, markFinished } from "../new-group/first-nodes.ts";
import { ensureProfile } from "../new-group/instance-profile.ts";
import { ensureTemplate } from "../new-group/launch-template.ts";
import { awaitPropagation } from "../new-group/propagation.ts";
import { ensureRole } from "../new-group/role.ts";
import {
  type CreateMemo,
  defineScalingGroup,
  type ScalingGroup,
  scalingGroupSchema,
  withProfile,
} from "../new-group/scaling-group.ts";
import { grantAccess } from "../node-access/access.ts";
import { reapSelfManagedCreation } from "../reaping/self-managed-creation.ts";
import { deleteLeftovers } from "../remove-group/leftovers.ts";
import { deleteScalingGroup } from "../remove-group/scaling-group.ts";
import { JOIN_TIMEOUT_MS } from "./scaling-group.ts";

type Context = TaskContext<ScalingGroup, CreateMemo>;

/**
 * Creates a self-managed group. Its Auto Scaling group is tagged as unfinished until its nodes are Ready, so that any
 * later plan comes back to it.
 */
export const selfManagedCreate = operation<ScalingGroup, CreateMemo>({
  id: "nodegroup.create",
  input: scalingGroupSchema,

  *diff(situation) {
    for (const group of groupsToCreate(situation.desired, situation.live)) {
      if (group.kind === "self-managed") yield* defineScalingGroup(group, situation);
    }
  },

  async task(context) {
    const { aws, cluster, target, input, memo, now } = context;
    const group = await describeScalingGroup(aws, input.scalingGroupName);
    if (!group) return start(context, undefined);
    const tags = fromTagList(group.Tags);
    if (tags[MADE_FOR_TAG] !== madeFor(cluster, target)) {
      return failed(
        `The Auto Scaling group ${input.scalingGroupName} was not made for ${target}. Rename the node group.`,
      );
    }
    const isDiscarded = group.MaxSize === 0 && !!memo.former && memo.former.createdAt === group.CreatedTime?.getTime();
    if (isDiscarded || group.Status) return discard(context, group);
    if (!(UNFINISHED_TAG in tags)) return succeeded;
    if (memo.since === undefined) return carryOn(context, group, tags[UNFINISHED_TAG] === input.revision);

    const delay = await awaitFirstNodes(context, group, now - memo.since);
    if (delay?.status === "running") return delay;
    if (memo.former) await deleteLeftovers(context, memo.former);
    if (!delay) await markFinished(context);
    return delay ?? succeeded;
  },

  reap: reapSelfManagedCreation,
});

const discard = async (context: Context, group: AutoScalingGroup): Promise<Move> =>
  (await deleteScalingGroup(context, group)) ?? waiting("discarding an earlier attempt");

/** Decides on a group that an earlier attempt left. Only one without a single node is ever discarded. */
async function carryOn(context: Context, group: AutoScalingGroup, isAsInFile: boolean): Promise<Move> {
  const { aws, target, memo, now, remember } = context;
  const createdAt = group.CreatedTime?.getTime();
  const isStale = group.MaxSize === 0 || now - (createdAt ?? now) > JOIN_TIMEOUT_MS;
  if (isAsInFile && !isStale) return start(context, group);
  if (!(await machinesOf(context)).some(({ node }) => node)) {
    const discarding = { ...memo, former: { ...(await referencesOfScalingGroup(aws, target, group)), createdAt } };
    await remember(discarding);
    return discard({ ...context, memo: discarding }, group);
  }
  if (isAsInFile) return start(context, group);
  await markFinished(context);
  return failed(
    `An earlier attempt made ${target} with other settings, and it has nodes, so it is not made anew. It now counts as created. Apply again to change it.`,
  );
}

/** Makes whatever is missing. The role has its access before any instance starts. */
async function start(context: Context, group: AutoScalingGroup | undefined): Promise<Move> {
  const { aws, input, memo, now, remember } = context;
  try {
    await remember(memo);
    const roleArn = await ensureRole(context, input.role);
    const Arn = input.profileArn ?? (await ensureProfile(context, roleArn));
    await grantAccess(context, roleArn);
    if (!group) {
      await remember(memo);
      const { id, version } = await ensureTemplate(context, withProfile(input.template, Arn), roleArn);
      await remember(memo);
      await aws.autoscaling.send(creationOf(input, { LaunchTemplateId: id, Version: version }));
    }
  } catch (error) {
    return awaitPropagation(context, memo, error);
  }
  await remember({ former: memo.former, since: now });
  return waiting("Auto Scaling is starting the nodes");
}

function creationOf(
  { scalingGroupName, size, subnets, mix, tags, revision }: ScalingGroup,
  template: { LaunchTemplateId: string; Version: string },
): CreateAutoScalingGroupCommand {
  return new CreateAutoScalingGroupCommand({
    AutoScalingGroupName: scalingGroupName,
    MinSize: size.minSize,
    MaxSize: size.maxSize,
    DesiredCapacity: size.desiredCapacity,
    VPCZoneIdentifier: subnets.join(","),
    LaunchTemplate: mix ? undefined : template,
    MixedInstancesPolicy: mix && {
      LaunchTemplate: {
        LaunchTemplateSpecification: template,
        Overrides: mix.instanceTypes.map((InstanceType) => ({ InstanceType })),
      },
      InstancesDistribution: mix.distribution,
    },
    CapacityRebalance: mix?.rebalance,
    Tags: [
      ...toTagList(tags).map((tag) => ({ ...tag, PropagateAtLaunch: true })),
      { Key: UNFINISHED_TAG, Value: revision, PropagateAtLaunch: false },
    ],
  });
}
