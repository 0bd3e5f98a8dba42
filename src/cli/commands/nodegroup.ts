import { type DescribeOptions, describeGroup, listBudgets } from "../../fleet/describe.ts";
import { missingOfferings } from "../../fleet/offerings.ts";
import { type ReadingFlags, report, visit } from "../reading.ts";
import { renderBudgets, renderDetails, renderOfferings } from "../render/nodegroups.ts";
import { groupOf, type TargetFlags, targetsOf } from "../targets.ts";

interface Flags extends ReadingFlags, TargetFlags {}

export async function describeCommand(_: unknown, flags: Flags & DescribeOptions): Promise<number> {
  const [cluster, name] = groupOf(flags);
  const details = await visit(flags, cluster, (at) => describeGroup(at, name, flags));
  return report(flags, details, renderDetails, details.errors);
}

export async function offeringsCommand(_: unknown, flags: Flags): Promise<number> {
  const [cluster, name] = targetsOf(flags, 1);
  return report(flags, await visit(flags, cluster, (at) => missingOfferings(at, name)), renderOfferings);
}

export async function budgetsCommand(_: unknown, flags: Flags): Promise<number> {
  const [cluster, name] = targetsOf(flags, 1);
  return report(flags, await visit(flags, cluster, (at) => listBudgets(at, name)), renderBudgets);
}
