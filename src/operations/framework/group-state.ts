import { DescribeNodegroupCommand, type Nodegroup, paginateListNodegroups } from "@aws-sdk/client-eks";
import { given } from "../../aws/errors.ts";
import { collect } from "../../aws/paging.ts";
import { unlessMissing } from "../../model/trouble.ts";
import { type Request, updating } from "./eks-update.ts";
import { failed, type Memo, type Move, type TaskContext, waiting } from "./task.ts";

type Context = Pick<TaskContext<unknown, Memo>, "aws" | "cluster" | "target">;

export const groupNames = ({ cluster, target }: Context): { clusterName: string; nodegroupName: string } => ({
  clusterName: cluster.name,
  nodegroupName: target,
});

export async function describeGroup(context: Context): Promise<Nodegroup> {
  const { nodegroup } = await context.aws.eks.send(new DescribeNodegroupCommand(groupNames(context)));
  return given(nodegroup, "the node group");
}

/** Decides on a group only when EKS is doing nothing to it: until then, what it shows may not last. */
export async function whenGroupIsSettled(
  context: Context,
  decide: (group: Nodegroup) => Move | Request | Promise<Move | Request>,
): Promise<Move | Request> {
  const group = await describeGroup(context);
  if (group.status === "ACTIVE" || group.status === "DEGRADED") return decide(group);
  if (group.status === "UPDATING") return updating("group");
  if (group.status === "CREATING") return waiting("waiting, since the group is already creating");
  return failed(`The node group ${context.target} is ${group.status}, and takes no changes. Plan again.`);
}

export async function otherGroupsUpdating(context: Context): Promise<string[]> {
  const pages = paginateListNodegroups({ client: context.aws.eks }, { clusterName: context.cluster.name });
  const others = (await collect(pages, (page) => page.nodegroups)).filter((name) => name !== context.target);
  const groups = await Promise.all(others.map((target) => unlessMissing(describeGroup({ ...context, target }))));
  return others.filter((_, index) => groups[index]?.status === "UPDATING");
}
