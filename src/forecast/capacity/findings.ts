import { type Finding, findingSchema } from "../../model/finding.ts";
import type { NodeChange } from "../../model/node-change.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import type { Workloads } from "../../model/workloads.ts";
import { censusOf } from "./addresses.ts";
import { Machines } from "./machines.ts";
import { offeringFindings } from "./offerings.ts";
import { quotaFindings } from "./quotas.ts";
import { controlPlaneFindings, subnetFindings } from "./subnets.ts";
import { walk } from "./walk.ts";

const rankOf = ({ severity }: Finding): number => findingSchema.shape.severity.options.indexOf(severity);

/** Whether AWS has room for the changes, each on the result of those before it. The worst findings come first. */
export function capacityFindings(cloud: CloudFacts, changes: readonly NodeChange[], workloads?: Workloads): Finding[] {
  const census = censusOf(cloud, workloads);
  const { launches, upgrades } = walk(cloud, changes, new Machines(cloud, census));
  const found = [
    ...launches.flatMap((launch) => [
      ...offeringFindings(launch, cloud),
      ...quotaFindings(launch, cloud),
      ...subnetFindings(launch, cloud, census.otherCni),
    ]),
    ...upgrades.flatMap((upgrade) => [...controlPlaneFindings(upgrade, cloud)]),
  ].sort((a, b) => rankOf(a) - rankOf(b));
  // A group that rolls at each hop of an upgrade meets the same shortage each time.
  const keys = found.map(({ code, objects }) => [code, ...objects].join(" "));
  return found.filter((_, at) => keys.indexOf(keys[at] ?? "") === at);
}
