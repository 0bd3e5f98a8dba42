import { DeleteNodegroupCommand, type Nodegroup } from "@aws-sdk/client-eks";
import { describeScalingGroup } from "../../aws/scaling-groups.ts";
import { describeIssue } from "../../aws/shapes.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { describeGroup, groupNames } from "../framework/group-state.ts";
import type { Memo, Move, Reach, TaskContext } from "../framework/task.ts";
import type { Removal } from "./decision.ts";
import { deleteScalingGroup, remainingIn, shutDown } from "./scaling-group.ts";

type Context = TaskContext<unknown, Memo>;

/** A group of either kind, as far as deleting it goes. */
export interface Subject {
  readonly createdAt?: number;
  /** In EKS's words. */
  readonly status?: string;
  readonly issues: readonly string[];
  readonly managed?: Nodegroup;
  /** For a self-managed group that has been shut down: the instances that Auto Scaling is ending, and those it keeps. */
  readonly remaining?: { readonly ending: readonly string[]; readonly kept: readonly string[] };
  /** Each gives a move for as long as it is not done. */
  readonly shutDown?: (context: Context) => Promise<Move | undefined>;
  readonly requestDeletion: (context: Context) => Promise<Move | undefined>;
}

/** Undefined if the group is gone. */
export async function subjectOf(context: Reach, { scalingGroup, isGone }: Removal): Promise<Subject | undefined> {
  if (isGone) return undefined;
  if (scalingGroup) {
    const group = await describeScalingGroup(context.aws, scalingGroup);
    return (
      group && {
        createdAt: group.CreatedTime?.getTime(),
        status: group.Status ? "DELETING" : "ACTIVE",
        issues: [],
        remaining: group.MaxSize === 0 ? remainingIn(group) : undefined,
        shutDown: (now) => shutDown(now, group),
        requestDeletion: (now) => deleteScalingGroup(now, group),
      }
    );
  }
  const managed = await unlessMissing(describeGroup(context));
  return (
    managed && {
      createdAt: managed.createdAt?.getTime(),
      status: managed.status,
      issues: managed.health?.issues?.map(describeIssue) ?? [],
      managed,
      async requestDeletion({ aws, memo, remember }) {
        await remember(memo);
        await unlessMissing(aws.eks.send(new DeleteNodegroupCommand(groupNames(context))));
        return undefined;
      },
    }
  );
}
