import { type GroupDefinition, maxUnavailableOf, surgeOf } from "../../model/node-change.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import { mostSurge } from "../../model/turnover.ts";
import { quotaOf } from "../../model/vcpu-quotas.ts";
import { addressesOf, type PodCensus, whyPodsLookElsewhere } from "./addresses.ts";

// A node, as what it takes from AWS. A pool is something that can run out: a quota, by code, or a subnet, by id.

/** What is sure, and what may be. They differ where EC2 chooses the type, or the scheduler the pods. */
export type Bound = "least" | "most";

export interface Machine extends Readonly<Record<Bound, Readonly<Record<string, number>>>> {
  readonly zone: string;
}

export const loadOf = (machines: readonly Machine[], pool: string, bound: Bound): number =>
  machines.reduce((sum, machine) => sum + (machine[bound][pool] ?? 0), 0);

export const zonesOf = (group: GroupDefinition, { subnets }: CloudFacts): string[] =>
  [...new Set(group.subnets.flatMap((id) => subnets[id]?.zone ?? []))].sort();

/** Where offerings could not be read, every type counts as offered. */
export const typesIn = (group: GroupDefinition, zone: string, { offerings }: CloudFacts): string[] =>
  group.instanceTypes.filter((type) => offerings[type]?.includes(zone) ?? true);

/** The most nodes that a group has while it rolls. */
export function peakOf(group: GroupDefinition, cloud: CloudFacts): number {
  if (group.size > 0 && !group.managed) return group.size + mostSurge(Math.max(1, zonesOf(group, cloud).length));
  if (group.updateStrategy === "MINIMAL" || group.size === 0) return group.size;
  return group.size + surgeOf(zonesOf(group, cloud).length, maxUnavailableOf(group.updateConfig, group.size));
}

/** Makes the machines of one cluster's groups. */
export class Machines {
  readonly #cloud: CloudFacts;
  readonly #census: PodCensus;

  constructor(cloud: CloudFacts, census: PodCensus) {
    this.#cloud = cloud;
    this.#census = census;
  }

  running(group: GroupDefinition): Machine[] {
    return group.instanceIds.flatMap((id) => {
      const { zone = "", type } = this.#cloud.instances[id] ?? {};
      const subnet = group.subnets.find((each) => this.#cloud.subnets[each]?.zone === zone);
      const pods = this.#census.podsOn([id]) ?? 1;
      return subnet
        ? [this.#machine(group, subnet, type ? [type] : group.instanceTypes, { least: pods, most: pods })]
        : [];
    });
  }

  /** A new machine for each of the group's subnets. It is taken to run as many pods as the group's nodes do now. */
  candidates(group: GroupDefinition): Map<string, Machine> {
    const cloud = this.#cloud;
    const own = this.#census.podsOn(cloud.groups.find(({ name }) => name === group.name)?.instanceIds ?? []);
    const pods = { least: own ?? 1, most: Math.max(1, own ?? this.#census.podsOn(Object.keys(cloud.instances)) ?? 1) };
    return new Map(
      group.subnets.flatMap((subnet) => {
        const zone = cloud.subnets[subnet]?.zone;
        const types = zone ? typesIn(group, zone, cloud) : [];
        return types.length > 0 ? [[subnet, this.#machine(group, subnet, types, pods)]] : [];
      }),
    );
  }

  #machine(group: GroupDefinition, subnet: string, types: readonly string[], pods: Record<Bound, number>): Machine {
    const cloud = this.#cloud;
    const alone = cloud.ipv6 || whyPodsLookElsewhere(cloud, subnet, this.#census.otherCni);
    const costOf = (name: string, bound: Bound): Record<string, number> => {
      const type = cloud.instanceTypes[name];
      const code = quotaOf(name, group.spot)?.code;
      const running = Math.min(pods[bound], group.maxPods ?? Number.POSITIVE_INFINITY);
      const addresses = type && !alone ? addressesOf(type, running, cloud.cni, group.windows) : 1;
      return { [subnet]: addresses, ...(type && code && { [code]: type.vcpus }) };
    };
    const extreme = (among: readonly string[], bound: Bound, pick: typeof Math.min): Record<string, number> => {
      const costs = among.map((name) => costOf(name, bound));
      const pools = costs.flatMap(Object.keys);
      return Object.fromEntries(pools.map((pool) => [pool, pick(...costs.map((cost) => cost[pool] ?? 0))]));
    };
    return {
      zone: cloud.subnets[subnet]?.zone ?? "",
      least: extreme(types, "least", Math.min),
      // On-Demand takes the first type that it can get. Spot takes any.
      most: extreme(group.spot ? types : types.slice(0, 1), "most", Math.max),
    };
  }
}
