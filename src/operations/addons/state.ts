import { type Addon, DescribeAddonCommand } from "@aws-sdk/client-eks";
import { given } from "../../aws/errors.ts";
import { describeIssue } from "../../aws/shapes.ts";
import type { Reach } from "../framework/task.ts";

export async function describeAddon({ aws, cluster, target }: Reach): Promise<Addon> {
  const command = new DescribeAddonCommand({ clusterName: cluster.name, addonName: target });
  return given((await aws.eks.send(command)).addon, "the add-on");
}

export function stateOf(name: string, addon: Addon | undefined): string {
  if (!addon) return `The add-on ${name} is not installed.`;
  const issues = addon.health?.issues?.map(describeIssue) ?? [];
  return [`The add-on ${name} is ${addon.status}, at ${addon.addonVersion}.`, ...issues].join(" ");
}
