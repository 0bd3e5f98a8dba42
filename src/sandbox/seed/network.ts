import type { DesiredNodeGroup, NamedSubnet, TextMap } from "../../model/desired.ts";
import { DaytwoError } from "../../model/errors.ts";
import type { Cloud } from "../cloud/cloud.ts";
import type { Subnet } from "../ec2/records.ts";
import { listed, type Seed, stackName } from "./seed.ts";

export interface Network {
  readonly vpcId: string;
  /** Each with the name that node groups know it by. */
  readonly subnets: readonly { readonly name: string; readonly subnet: Subnet }[];
}

const ZONE = /^[a-z]{2,4}(-[a-z]+)+-\d+[a-z-]/;

const isPublic = (group: DesiredNodeGroup): boolean => !group.privateNetworking;

/** The file's subnets or the tool's, and then whatever else a node group needs to exist. */
function subnetsWanted({ file }: Seed, zones: readonly string[]): NamedSubnet[] {
  const groupZones = file.nodeGroups.flatMap((group) => group.availabilityZones ?? []);
  const pairs = [...new Set([...zones, ...groupZones])].flatMap((name) =>
    [true, false].map((open) => ({ name, az: name, public: open })),
  );
  const wanted = (listed(file.subnets) ?? pairs).map((entry: NamedSubnet) => {
    const keyedByZone = ZONE.test(entry.name) || !(entry.id ?? entry.cidr);
    return { ...entry, az: entry.az ?? (keyedByZone ? entry.name : undefined) };
  });
  for (const group of file.nodeGroups) {
    for (const name of group.subnets ?? []) {
      if (wanted.some((entry) => entry.name === name || entry.id === name)) continue;
      const id = name.startsWith("subnet-") ? name : undefined;
      wanted.push({ name, id, az: ZONE.test(name) ? name : undefined, public: isPublic(group) });
    }
    for (const az of group.availabilityZones ?? []) {
      if (!wanted.some((entry) => entry.az === az)) wanted.push({ name: az, az, public: isPublic(group) });
    }
  }
  return wanted;
}

export function seedNetwork(seed: Seed): Network {
  const { file, region } = seed;
  const zones = listed(file.availabilityZones) ?? ["a", "b", "c"].map((letter) => region.name + letter);
  const wanted = subnetsWanted(seed, zones);
  // Two files that name the same subnet or security group share a VPC.
  const [shared] = [
    ...wanted.flatMap(({ id }) => region.subnets.get(id ?? "") ?? []),
    ...file.nodeGroups
      .flatMap((group) => group.securityGroups?.attachIDs ?? [])
      .flatMap((id) => region.securityGroups.get(id) ?? []),
  ];
  const vpcId = shared?.vpcId ?? region.id("vpc", file.name);

  const subnets = wanted.map((entry, index) => {
    const id = entry.id ?? region.id("subnet", file.name, entry.name, entry.public);
    const subnet = region.subnets.get(id) ?? {
      id,
      vpcId,
      zone: entry.az ?? zones[index % zones.length] ?? `${region.name}a`,
      cidr: entry.cidr ?? `192.168.${(index * 16) % 256}.0/20`,
      public: entry.public,
      tags: {
        Name: `${stackName(seed)}/Subnet${entry.public ? "Public" : "Private"}${entry.name.replaceAll("-", "").toUpperCase()}`,
        [entry.public ? "kubernetes.io/role/elb" : "kubernetes.io/role/internal-elb"]: "1",
      },
    };
    region.subnets.set(id, subnet);
    return { name: entry.name, subnet };
  });
  return { vpcId, subnets };
}

/** Never empty: where there is no subnet of the kind that the group wants, it gets the other kind. */
export function subnetsFor(network: Network, group: DesiredNodeGroup): Subnet[] {
  const choose = (matches: (entry: Network["subnets"][number]) => boolean): Subnet[] => {
    const candidates = network.subnets.filter(matches).map(({ subnet }) => subnet);
    const fitting = candidates.filter((subnet) => subnet.public === isPublic(group));
    return fitting.length > 0 ? fitting : candidates;
  };
  const chosen =
    listed(group.subnets)?.flatMap((wanted) => choose(({ name, subnet }) => name === wanted || subnet.id === wanted)) ??
    group.availabilityZones?.flatMap((zone) => choose(({ subnet }) => subnet.zone === zone));
  return [...new Set(listed(chosen) ?? choose(() => true))];
}

/** Makes the group unless it exists, and returns its id. */
export function seedSecurityGroup(
  { region }: Pick<Seed, "region">,
  vpcId: string,
  { name, id = region.id("sg", vpcId, name), tags = {} }: { name: string; id?: string; tags?: TextMap },
): string {
  if (!region.securityGroups.has(id)) region.securityGroups.set(id, { id, vpcId, name, description: name, tags });
  return id;
}

/** In the VPC of each region's first cluster. */
export function addSecurityGroups(cloud: Cloud, ids: readonly string[]): void {
  for (const id of ids) {
    if (!/^sg-([0-9a-f]{8}|[0-9a-f]{17})$/.test(id)) {
      throw new DaytwoError(`${id} is not the id of a security group. Write sg- and 8 or 17 hexadecimal digits.`);
    }
    for (const { region, cluster } of cloud.clusters())
      seedSecurityGroup({ region }, cluster.vpc.vpcId, { id, name: `attached-${id}` });
  }
}
