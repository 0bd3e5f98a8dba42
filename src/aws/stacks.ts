import { DescribeStacksCommand, paginateListStackResources } from "@aws-sdk/client-cloudformation";
import type { Stack } from "../model/belongings.ts";
import { hasTrouble } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";
import { given } from "./errors.ts";
import { collect } from "./paging.ts";
import { fromTagList } from "./shapes.ts";

/** Undefined if there is no such stack. One that has been deleted is found only by its id. */
export async function readStack({ cloudformation: client }: Aws, StackName: string): Promise<Stack | undefined> {
  try {
    const [{ Stacks: [stack] = [] }, resources] = await Promise.all([
      client.send(new DescribeStacksCommand({ StackName })),
      collect(paginateListStackResources({ client }, { StackName }), (page) => page.StackResourceSummaries),
    ]);
    if (!stack) return undefined;
    const tags = fromTagList(stack.Tags);
    return {
      id: given(stack.StackId, "the stack's id"),
      name: given(stack.StackName, "the stack's name"),
      status: given(stack.StackStatus, "the stack's status"),
      reason: stack.StackStatusReason,
      isProtected: stack.EnableTerminationProtection ?? false,
      isNested: !!stack.ParentId,
      forCluster: tags["alpha.eksctl.io/cluster-name"] ?? tags["alpha.rafay.io/cluster-name"],
      forGroup: tags["alpha.eksctl.io/nodegroup-name"] ?? tags["alpha.rafay.io/nodegroup-name"],
      resources: resources
        .filter(({ ResourceStatus }) => ResourceStatus !== "DELETE_COMPLETE")
        .map(({ ResourceType, PhysicalResourceId: id = "", ResourceStatus, ResourceStatusReason }) => ({
          type: given(ResourceType, "a stack resource's type"),
          id,
          failure: ResourceStatus === "DELETE_FAILED" ? ResourceStatusReason : undefined,
        })),
    };
  } catch (error) {
    // CloudFormation has no error of its own for this.
    if (hasTrouble(error, "rejected") && /does not exist/.test(error.message)) return undefined;
    throw error;
  }
}
