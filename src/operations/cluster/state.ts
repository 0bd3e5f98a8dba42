import { type Cluster, DescribeClusterCommand } from "@aws-sdk/client-eks";
import { given } from "../../aws/errors.ts";
import { updating } from "../framework/eks-update.ts";
import type { Move, Reach } from "../framework/task.ts";

export async function describeCluster({ aws, cluster: { name } }: Pick<Reach, "aws" | "cluster">): Promise<Cluster> {
  return given((await aws.eks.send(new DescribeClusterCommand({ name }))).cluster, "the cluster");
}

export const alreadyUpdating: Move = updating("cluster");
