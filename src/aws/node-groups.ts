import { DescribeNodegroupCommand, type Nodegroup, paginateListNodegroups } from "@aws-sdk/client-eks";
import { unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";
import { given } from "./errors.ts";
import { collect } from "./paging.ts";

export const listGroups = ({ eks }: Aws, clusterName: string): Promise<string[]> =>
  collect(paginateListNodegroups({ client: eks }, { clusterName }), (page) => page.nodegroups);

/** Goes on with each of a cluster's managed groups as soon as EKS has described it. The results are by name. */
export async function withEachGroup<Result>(
  aws: Aws,
  clusterName: string,
  then: (group: Nodegroup) => Result | Promise<Result>,
): Promise<Result[]> {
  const names = await listGroups(aws, clusterName);
  const results = names.sort().map(async (nodegroupName) => {
    const reply = await unlessMissing(aws.eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName })));
    return reply ? [await then(given(reply.nodegroup, "the node group"))] : [];
  });
  return (await Promise.all(results)).flat();
}

export const describeGroups = (aws: Aws, clusterName: string): Promise<Nodegroup[]> =>
  withEachGroup(aws, clusterName, (group) => group);
