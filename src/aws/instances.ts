import { type Instance, paginateDescribeInstances } from "@aws-sdk/client-ec2";
import type { Aws } from "./clients.ts";
import { collect, inBatches } from "./paging.ts";

/** Those of some Auto Scaling groups that run or are starting. */
export function runningInstances({ ec2 }: Aws, ...scalingGroupNames: string[]): Promise<Instance[]> {
  return inBatches(scalingGroupNames, 100, async (Values) => {
    const Filters = [
      { Name: "tag:aws:autoscaling:groupName", Values },
      { Name: "instance-state-name", Values: ["pending", "running"] },
    ];
    const pages = paginateDescribeInstances({ client: ec2 }, { Filters });
    return (await collect(pages, (page) => page.Reservations)).flatMap(({ Instances = [] }) => Instances);
  });
}
