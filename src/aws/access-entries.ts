import { type AccessEntry, DescribeAccessEntryCommand } from "@aws-sdk/client-eks";
import { unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";

/** Undefined if the principal has none. EKS rejects the call for a cluster that has only aws-auth. */
export async function accessEntryOf(
  { eks }: Aws,
  clusterName: string,
  principalArn: string,
): Promise<AccessEntry | undefined> {
  return (await unlessMissing(eks.send(new DescribeAccessEntryCommand({ clusterName, principalArn }))))?.accessEntry;
}
