import { isCovered, isIpv6 } from "../../model/address-ranges.ts";
import { type Access, lostRanges } from "../../model/endpoint-access.ts";
import { type Egress, type EndpointEvidence, isUnread, type Unread } from "../../model/evidence.ts";
import type { Finding } from "../../model/finding.ts";
import type { ClusterIdentity } from "../../model/live.ts";
import { some } from "../../model/words.ts";
import { widest } from "./ranges.ts";

// Who would lose the way to the control plane.

/** The command that brings back an earlier state. It goes to EKS, and so needs no way to Kubernetes. */
export function undoCommand({ name, region }: ClusterIdentity, earlier: Access): string {
  const config = JSON.stringify(vpcConfigOf(earlier));
  return `\`aws eks update-cluster-config --region ${region} --name ${name} --resources-vpc-config '${config}'\``;
}

/** EKS takes one kind of change in a call, so this holds nothing about subnets or security groups. */
export const vpcConfigOf = (
  access: Access,
): { endpointPublicAccess: boolean; endpointPrivateAccess: boolean; publicAccessCidrs?: string[] } => ({
  endpointPublicAccess: access.public,
  endpointPrivateAccess: access.private,
  publicAccessCidrs: access.public ? access.ranges : undefined,
});

/** For nodes that have only the public endpoint to go to. */
export function nodeFindings(cluster: string, to: Access, egress: Egress | Unread, dualStack: boolean): Finding[] {
  const found = (severity: Finding["severity"], message: string): Finding[] => [
    {
      code: "nodes-locked-out",
      severity,
      objects: [cluster],
      message: `Nodes would have only the public endpoint. ${message}`,
      fix: "Set vpc.clusterEndpoints.privateAccess: true, in a VPC whose DNS attributes are on; daytwo does that first. Or give the nodes a way out, and add its addresses to vpc.publicAccessCIDRs.",
    },
  ];
  if (isUnread(egress)) return found("risk", `Their way there could not be read. ${egress.unread}`);

  const { gateways, instances, opaque, isolated } = egress;
  const outside = [...gateways, ...instances].filter(({ address }) => !isCovered(address, to.ranges));
  if (!to.public) return found("risk", "That would be off, and they may be unable to look up the private one.");
  if (isolated.length > 0) return found("blocker", `Those in ${some(isolated)} have no way out of the VPC.`);
  if (outside.length > 0) {
    const addresses = outside.map(({ id, address }) => `${address} (${id})`);
    return found("blocker", `They come from ${some(addresses, 6)}, which the ranges leave out.`);
  }
  if (dualStack && !isCovered("::/0", to.ranges))
    return found("risk", "They may come over IPv6, from addresses that are not checked.");
  if (isCovered("0.0.0.0/0", to.ranges)) return [];
  if (opaque.length > 0) {
    return found(
      "risk",
      `Those in ${some(opaque)} leave through something other than a public NAT gateway, from an unknown address.`,
    );
  }
  return instances.length > 0
    ? found("unknown", "The ranges cover today's nodes, but a new node gets a new public address, which they may not.")
    : [];
}

/** daytwo asks nobody what its public address is, so it goes by where the endpoint's name leads, and by what it is told. */
export function ownFindings(
  cluster: ClusterIdentity,
  [from, to]: readonly [Access, Access],
  reachedBy: EndpointEvidence["reachedBy"],
  address: string | undefined,
): Finding[] {
  const found = (severity: Finding["severity"], message: string, fix: string): Finding[] => [
    {
      code: "daytwo-locked-out",
      severity,
      objects: [cluster.name],
      message,
      fix: `${fix} The EKS API stays open, so this undoes it: ${undoCommand(cluster, widest(from, to))}`,
    },
  ];
  const isInside = from.private && reachedBy === "private";
  if (isInside && to.private) return [];
  if (!to.public) {
    const isOutside = from.private && reachedBy === "public";
    const where = isOutside
      ? "This machine uses the public one now."
      : "daytwo cannot tell whether this machine is there.";
    const message = `With the public endpoint off, Kubernetes answers only inside the VPC and networks connected to it. ${where}`;
    return found(isOutside ? "risk" : "unknown", message, "Drains, forecasts and kubectl then have to run from there.");
  }
  const lost = lostRanges(from, to);
  const isOpen = isCovered(address && isIpv6(address) ? "::/0" : "0.0.0.0/0", to.ranges);
  if (address ? isCovered(address, to.ranges) : isOpen || (!isInside && lost.length === 0)) return [];
  const only = `The public endpoint would admit only ${some(to.ranges, 5)}`;
  return address
    ? found("risk", `${only}, and daytwo comes from ${address}.`, "Add that address to vpc.publicAccessCIDRs.")
    : found(
        "unknown",
        `${only}. daytwo does not know its own public address, and may be cut off from Kubernetes.`,
        "State it with --source-address to have it checked.",
      );
}
