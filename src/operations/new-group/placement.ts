import type { DesiredNodeGroup, NamedSubnet } from "../../model/desired.ts";
import type { Subnet } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import { type Outcome, refuse, type Situation } from "../framework/operation.ts";

/** The subnet that an entry of `vpc.subnets` means. */
function subnetNamed({ name, id, az, cidr, public: isPublic }: NamedSubnet, { live }: Situation): Subnet | undefined {
  if (id) return live.vpcSubnets.find((subnet) => subnet.id === id);
  if (cidr) return live.vpcSubnets.find((subnet) => subnet.cidr === cidr);
  return live.vpcSubnets.find(
    ({ id, zone, ...subnet }) => zone === (az ?? name) && subnet.public === isPublic && live.subnets.includes(id),
  );
}

/** The subnet that an entry of a group's `subnets` means: an id, or a name from `vpc.subnets`. */
export function subnetCalled(word: string, group: DesiredNodeGroup, situation: Situation): Subnet | undefined {
  const named = situation.desired.subnets?.filter(({ name }) => name === word) ?? [];
  // Entries are often named for their zone, and then the public and the private one share a name.
  const entry = named.find((subnet) => subnet.public !== !!group.privateNetworking) ?? named[0];
  return entry ? subnetNamed(entry, situation) : situation.live.vpcSubnets.find(({ id }) => id === word);
}

/** Where a new group's nodes go: the subnets that it names, or else the cluster's, by visibility and zone. */
export function* subnetsOfNew(group: DesiredNodeGroup, situation: Situation): Generator<Outcome, Subnet[]> {
  const { live } = situation;
  const { privateNetworking, availabilityZones: zones = [] } = group;
  const at = (field: string, message: string): Outcome => refuse(placeOf(group, field), message);

  if (group.subnets?.length) {
    if (zones.length > 0) yield at("availabilityZones", "subnets is given too. Keep only one of them.");
    const subnets = new Set<Subnet>();
    for (const word of group.subnets) {
      const subnet = subnetCalled(word, group, situation);
      if (!subnet) yield at("subnets", `The cluster's VPC, ${live.vpcId}, has no subnet ${word}. Correct it.`);
      else if (privateNetworking && subnet.public) {
        yield at("privateNetworking", `${word} is a public subnet. Name private ones.`);
      } else subnets.add(subnet);
    }
    return [...subnets];
  }

  const candidates = yield* nodeSubnets(situation);
  // Public is eksctl's default, where there is a choice.
  const isPublic = privateNetworking === undefined ? candidates.some((subnet) => subnet.public) : !privateNetworking;
  const kind = isPublic ? "public" : "private";
  const usable = candidates.filter((subnet) => subnet.public === isPublic);
  if (usable.length === 0) {
    yield at("privateNetworking", `The cluster has no ${kind} subnets. Name the group's subnets.`);
  }
  for (const zone of zones.filter((zone) => usable.length > 0 && !usable.some((subnet) => subnet.zone === zone))) {
    const known = [...new Set(usable.map((subnet) => subnet.zone))].sort().join(", ");
    yield at("availabilityZones", `The cluster has no ${kind} subnet in ${zone}. It has them in ${known}.`);
  }
  return usable.filter(({ zone }) => zones.length === 0 || zones.includes(zone));
}

/** The subnets that are meant for nodes. */
function* nodeSubnets(situation: Situation): Generator<Outcome, Subnet[]> {
  const { desired, live } = situation;
  if (!desired.subnets?.length) {
    // Where groups run outside the control plane's subnets, those are its alone, and often have no way out.
    const inUse = live.nodeGroups.flatMap(({ subnets }) => subnets);
    const ids = inUse.every((id) => live.subnets.includes(id)) ? live.subnets : inUse;
    return live.vpcSubnets.filter(({ id }) => ids.includes(id));
  }
  const subnets: Subnet[] = [];
  for (const entry of desired.subnets) {
    const subnet = subnetNamed(entry, situation);
    const place = placeOf(desired, `vpc.subnets.${entry.public ? "public" : "private"}.${entry.name}`);
    if (subnet) subnets.push({ ...subnet, public: entry.public });
    else yield refuse(place, `A new group would use this subnet, but ${live.vpcId} has no such one. Correct it.`);
  }
  return subnets;
}
