import { given } from "../aws/errors.ts";
import { DaytwoError } from "../model/errors.ts";
import type { MissingOffering } from "../model/fleet.ts";
import { observeSubnets } from "../observe/network.ts";
import { observeOfferings } from "../observe/supply.ts";
import { readGroups } from "./groups.ts";
import { Gaps, type Visit } from "./site.ts";

/** Of one group or of all. Since none at all is good news, it fails unless everything could be checked. */
export async function missingOfferings({ site, cluster, found }: Visit, name?: string): Promise<MissingOffering[]> {
  const { aws } = site;
  const gaps = new Gaps();
  const [{ groups }, subnets] = await Promise.all([
    readGroups(aws, cluster, gaps, name === undefined ? undefined : [name]),
    found.then(({ described }) => observeSubnets(aws, given(described.resourcesVpcConfig?.vpcId, "the cluster's VPC"))),
  ]);
  const untold = groups.find(({ instanceTypes }) => instanceTypes.length === 0);
  gaps.assertNone();
  if (untold) {
    throw new DaytwoError(
      `${untold.name} names no instance type that could be checked. Name the other groups in turn.`,
    );
  }
  const offered = await observeOfferings(aws, [...new Set(groups.flatMap(({ instanceTypes }) => instanceTypes))]);
  return groups.flatMap(({ name: nodegroup, instanceTypes, subnets: own }) => {
    const zones = [...new Set(subnets.flatMap(({ id, zone }) => (own.includes(id) ? zone : [])))].sort();
    return instanceTypes
      .toSorted()
      .flatMap((instanceType) =>
        zones
          .filter((zone) => !offered[instanceType]?.includes(zone))
          .map((availabilityZone) => ({ nodegroup, instanceType, availabilityZone })),
      );
  });
}
