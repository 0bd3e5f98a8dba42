import { z } from "zod";
import type { Region } from "../cloud/region.ts";
import { tagList } from "../cloud/tags.ts";
import { formBoolean, members } from "../wire/form.ts";
import { queryProtocol, validationError } from "../wire/query.ts";
import { handler, type Service } from "../wire/service.ts";
import { startStackDeletion } from "./deletion.ts";
import type { Stack } from "./records.ts";

const PAGE_SIZE = 100;

const ofStack = z.strictObject({ StackName: z.string().min(1) });
const paged = { NextToken: z.string().optional() };

const isThere = ({ status }: Stack): boolean => status !== "DELETE_COMPLETE";

/** A deleted stack is found only by its id. */
const findStack = (region: Region, nameOrId: string): Stack | undefined =>
  [...region.stacks.values()].find((stack) => stack.id === nameOrId || (stack.name === nameOrId && isThere(stack)));

function stackNamed(region: Region, nameOrId: string): Stack {
  const stack = findStack(region, nameOrId);
  if (!stack) throw validationError(`Stack with id ${nameOrId} does not exist`);
  return stack;
}

const summaryOf = (stack: Stack): object => ({
  StackId: stack.id,
  StackName: stack.name,
  CreationTime: stack.createdAt,
  StackStatus: stack.status,
  StackStatusReason: stack.reason,
});

const describeStack = (stack: Stack): object => ({
  ...summaryOf(stack),
  EnableTerminationProtection: stack.isProtected,
  Tags: tagList(stack.tags),
});

/** It has the stacks that a seed's tool would have made. It reads no templates, and creates and updates nothing. */
export const cloudFormation: Service = {
  name: "cloudformation",
  ...queryProtocol("http://cloudformation.amazonaws.com/doc/2010-05-15/", {
    DescribeStacks: handler(ofStack.partial().extend(paged), ({ StackName, NextToken: token }, { region, page }) => {
      const found = StackName ? [stackNamed(region, StackName)] : [...region.stacks.values()].filter(isThere);
      const [stacks, NextToken] = page(found, { token, size: PAGE_SIZE });
      return { Stacks: stacks.map(describeStack), NextToken };
    }),

    ListStacks: handler(
      z.strictObject({ ...paged, StackStatusFilter: members(z.string()).default([]) }),
      ({ StackStatusFilter: wanted, NextToken: token }, { region, page }) => {
        const found = [...region.stacks.values()].filter(
          ({ status }) => wanted.length === 0 || wanted.includes(status),
        );
        const [stacks, NextToken] = page(found, { token, size: PAGE_SIZE });
        return { StackSummaries: stacks.map(summaryOf), NextToken };
      },
    ),

    ListStackResources: handler(ofStack.extend(paged), ({ StackName, NextToken: token }, { region, page }) => {
      const stack = stackNamed(region, StackName);
      const [resources, NextToken] = page(stack.resources, { token, size: PAGE_SIZE });
      const StackResourceSummaries = resources.map((resource) => ({
        LogicalResourceId: resource.logicalId,
        PhysicalResourceId: resource.id,
        ResourceType: resource.type,
        ResourceStatus: resource.status,
        ResourceStatusReason: resource.reason,
        LastUpdatedTimestamp: stack.createdAt,
      }));
      return { StackResourceSummaries, NextToken };
    }),

    UpdateTerminationProtection: handler(
      ofStack.extend({ EnableTerminationProtection: formBoolean }),
      ({ StackName, EnableTerminationProtection }, { region }) => {
        const stack = stackNamed(region, StackName);
        if (stack.status === "DELETE_IN_PROGRESS" || !isThere(stack)) {
          throw validationError(`Termination protection cannot be updated for a stack in ${stack.status}`);
        }
        stack.isProtected = EnableTerminationProtection;
        return { StackId: stack.id };
      },
    ),

    // Deleting a stack that does not exist, or that is on its way out, succeeds.
    DeleteStack: handler(
      ofStack.extend({ ClientRequestToken: z.string().max(128).optional() }),
      ({ StackName }, call) => {
        const stack = findStack(call.region, StackName);
        if (!stack || !isThere(stack) || stack.status === "DELETE_IN_PROGRESS") return {};
        if (stack.isProtected) {
          throw validationError(`Stack [${stack.name}] cannot be deleted while TerminationProtection is enabled`);
        }
        if (stack.resources.some(({ type }) => type === "AWS::EKS::Cluster")) {
          throw validationError("The sandbox does not implement deleting a cluster's stack");
        }
        startStackDeletion(call, stack);
        return {};
      },
    ),
  }),
};
