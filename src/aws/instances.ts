import { type Instance, paginateDescribeInstances } from "@aws-sdk/client-ec2";
import type { Aws } from "./clients.ts";
import { collect } from "./paging.ts";

/** Those of an Auto Scaling group that run or are starting. */
export async function runningInstances({ ec2 }: Aws, scalingGroupName: string): Promise<Instance[]> {
  const Filters = [
    { Name: "tag:aws:autoscaling:groupName", Values: [scalingGroupName] },
    { Name: "instance-state-name", Values: ["pending", "running"] },
  ];
  const pages = paginateDescribeInstances({ client: ec2 }, { Filters });
  return (await collect(pages, (page) => page.Reservations)).flatMap(({ Instances = [] }) => Instances);
}
