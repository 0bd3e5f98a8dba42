import ipaddr from "ipaddr.js";
import type { DesiredNodeGroup, FreeForm, Taint, TextMap } from "../../model/desired.ts";
import type { Joining, LiveCluster } from "../../model/live.ts";
import { GROUP_NAME_KEY } from "../../model/ownership.ts";

/** What a node has to be told when EKS adds no user data: in a self-managed group, or on a custom image. */
export interface Bootstrap extends Joining {
  readonly name: string;
  readonly labels: TextMap;
  readonly taints: readonly Taint[];
}

/** A self-managed group's nodes carry its name, which is also how its list of labels is told from others in scripts. */
export const nodeLabelsOf = ({ kind, name, labels }: DesiredNodeGroup): TextMap =>
  kind === "managed" ? { ...labels } : { ...labels, [GROUP_NAME_KEY]: name };

export const bootstrapOf = (group: DesiredNodeGroup, { joining, identity }: LiveCluster): Bootstrap | undefined =>
  joining && { ...joining, name: identity.name, labels: nodeLabelsOf(group), taints: group.taints ?? [] };

/** For the `spec` of a NodeConfig. nodeadm works out the cluster's DNS address from the range. */
export function nodeadmSpec(bootstrap: Bootstrap): { cluster: object; flags: string[] } {
  const { name, endpoint: apiServerEndpoint, certificateAuthority, serviceCidr: cidr } = bootstrap;
  const lists = {
    "node-labels": Object.entries(bootstrap.labels).map(([key, value]) => `${key}=${value}`),
    "register-with-taints": bootstrap.taints.map(({ key, value, effect }) => `${key}=${value}:${effect}`),
  };
  return {
    cluster: { name, apiServerEndpoint, certificateAuthority, cidr },
    flags: Object.entries(lists).flatMap(([flag, items]) => (items.length > 0 ? `--${flag}=${items.join(",")}` : [])),
  };
}

/** EKS gives the DNS service the tenth address of the range. */
function dnsAddress(serviceCidr: string): string {
  const bytes = ipaddr.parseCIDR(serviceCidr)[0].toByteArray();
  return ipaddr.fromByteArray([...bytes.slice(0, -1), 10]).toString();
}

/** For `settings.kubernetes`. */
export function bottlerocketKubernetes(bootstrap: Bootstrap): FreeForm {
  const { taints } = bootstrap;
  const ofKey = (key: string): string[] =>
    taints.filter((taint) => taint.key === key).map(({ value, effect }) => `${value}:${effect}`);
  return {
    "cluster-name": bootstrap.name,
    "api-server": bootstrap.endpoint,
    "cluster-certificate": bootstrap.certificateAuthority,
    "cluster-dns-ip": dnsAddress(bootstrap.serviceCidr),
    "node-labels": bootstrap.labels,
    "node-taints": Object.fromEntries(taints.map(({ key }) => [key, ofKey(key)])),
  };
}
