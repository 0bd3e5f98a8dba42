import type { GroupDefinition } from "../../model/node-change.ts";
import type { CloudFacts, InstanceType } from "../../model/snapshot.ts";
import type { Workloads } from "../../model/workloads.ts";

// How many of a subnet's IPv4 addresses a node takes.

const PREFIX_SIZE = 16;
const WINDOWS_WARM_ADDRESSES = 3;
const OTHER_CNI = /^(calico-node|cilium|kube-flannel|weave-net|antrea-agent)/;

/** The node's own addresses, its pods', and those that the VPC CNI keeps warm. */
export function addressesOf(type: InstanceType, pods: number, cni: CloudFacts["cni"], windows: boolean): number {
  const perInterface = type.addressesPerInterface - 1;
  if (windows) return 1 + Math.min(perInterface, pods + WINDOWS_WARM_ADDRESSES);
  const { warmAddresses = 0, minimumAddresses = 0, warmInterfaces = 1, warmPrefixes = 1 } = cni;
  const target = warmAddresses + minimumAddresses > 0 ? Math.max(pods + warmAddresses, minimumAddresses) : undefined;
  // A slot of an interface holds one address or one prefix.
  const wanted = cni.prefixes
    ? Math.ceil((target ?? pods + warmPrefixes * PREFIX_SIZE) / PREFIX_SIZE)
    : (target ?? Math.max(1, Math.ceil(pods / perInterface) + warmInterfaces) * perInterface);
  const slots = Math.min(wanted, type.interfaces * perInterface);
  return Math.max(1, Math.ceil(slots / perInterface)) + slots * (cni.prefixes ? PREFIX_SIZE : 1);
}

/** Why the pods of a node in this subnet may take their IPv4 addresses from somewhere else. */
export function whyPodsLookElsewhere(
  cloud: CloudFacts,
  subnet: string,
  otherCni: string | undefined,
): string | undefined {
  if (otherCni) return `the cluster runs ${otherCni} and not the VPC CNI`;
  if (cloud.cni.customNetworking) return "the VPC CNI has custom networking on";
  const zone = cloud.subnets[subnet]?.zone;
  const tagged = Object.entries(cloud.subnets).find(
    ([id, other]) => id !== subnet && other.zone === zone && other.forPods && other.free > 0,
  );
  return tagged && `the VPC CNI may also use ${tagged[0]}`;
}

export interface PodCensus {
  /** The DaemonSet of a CNI that runs instead of the VPC CNI. */
  readonly otherCni?: string;
  /** How many pods with an address of their own run on these instances, on average. Undefined if none is a node. */
  podsOn(instanceIds: GroupDefinition["instanceIds"]): number | undefined;
}

export function censusOf({ cni }: CloudFacts, workloads: Workloads | undefined): PodCensus {
  const byNode = new Map<string | undefined, number>();
  for (const { nodeName, spec, phase } of workloads?.pods ?? []) {
    if (spec.hostNetwork || phase === "Succeeded" || phase === "Failed") continue;
    byNode.set(nodeName, (byNode.get(nodeName) ?? 0) + 1);
  }
  const byInstance = new Map(workloads?.nodes.map(({ instanceId, name }) => [instanceId, byNode.get(name) ?? 0]));
  const daemons = workloads?.owners.flatMap(({ kind, name }) => (kind === "DaemonSet" ? [name] : [])) ?? [];
  return {
    otherCni: cni.isAddon || daemons.includes("aws-node") ? undefined : daemons.find((name) => OTHER_CNI.test(name)),
    podsOn(instanceIds) {
      const counts = instanceIds.flatMap((id) => byInstance.get(id) ?? []);
      return counts.length > 0 ? Math.ceil(counts.reduce((sum, count) => sum + count) / counts.length) : undefined;
    },
  };
}
