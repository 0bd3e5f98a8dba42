import {
  DescribeVpcAttributeCommand,
  paginateDescribeInstances,
  paginateDescribeNatGateways,
  paginateDescribeRouteTables,
  type Route,
} from "@aws-sdk/client-ec2";
import { z } from "zod";
import type { Egress } from "../model/evidence.ts";
import type { LiveCluster } from "../model/live.ts";
import type { Aws } from "./clients.ts";
import { collect } from "./paging.ts";

export const nodeNetworkSchema = z.object({
  vpcId: z.string(),
  /** Where node groups launch. */
  nodeSubnets: z.array(z.string()),
  /** The control plane's. Fargate pods and Auto Mode's nodes may be behind their NAT gateways. */
  clusterSubnets: z.array(z.string()),
});
type NodeNetwork = z.infer<typeof nodeNetworkSchema>;

export const nodeNetworkOf = ({ vpcId, nodeGroups, subnets }: LiveCluster): NodeNetwork => ({
  vpcId,
  nodeSubnets: [...new Set(nodeGroups.flatMap((group) => group.subnets))],
  clusterSubnets: [...subnets],
});

/** The addresses from which a cluster's nodes come to its public endpoint, going by their subnets' default routes. */
export async function readEgress({ ec2: client }: Aws, cluster: string, network: NodeNetwork): Promise<Egress> {
  const inVpc = { Name: "vpc-id", Values: [network.vpcId] };
  const ofCluster = [
    inVpc,
    { Name: "tag-key", Values: [`kubernetes.io/cluster/${cluster}`] },
    { Name: "instance-state-name", Values: ["pending", "running"] },
  ];
  const [tables, gateways, nodes] = await Promise.all([
    collect(paginateDescribeRouteTables({ client }, { Filters: [inVpc] }), (page) => page.RouteTables),
    collect(paginateDescribeNatGateways({ client }, { Filter: [inVpc] }), (page) => page.NatGateways),
    collect(paginateDescribeInstances({ client }, { Filters: ofCluster }), (page) =>
      page.Reservations?.flatMap(({ Instances }) => Instances ?? []),
    ),
  ]);

  const routeOf = (subnet: string | undefined): Route | undefined => {
    const table =
      tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnet)) ??
      tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
    return table?.Routes?.find((route) => route.DestinationCidrBlock === "0.0.0.0/0" && route.State !== "blackhole");
  };
  const isDirect = (subnet: string | undefined): boolean => !!routeOf(subnet)?.GatewayId?.startsWith("igw-");
  const translated = (subnet: string): Egress["gateways"] =>
    gateways
      .filter(({ NatGatewayId }) => NatGatewayId === routeOf(subnet)?.NatGatewayId)
      .flatMap(({ NatGatewayId: id = "", NatGatewayAddresses = [] }) =>
        NatGatewayAddresses.flatMap(({ PublicIp: address }) => (address ? [{ id, address }] : [])),
      );

  const subnets = [...new Set([...network.nodeSubnets, ...nodes.flatMap(({ SubnetId }) => SubnetId ?? [])])].sort();
  const all = [...subnets, ...network.clusterSubnets].flatMap(translated);
  const stranded = nodes.filter(({ SubnetId, PublicIpAddress }) => isDirect(SubnetId) && !PublicIpAddress);
  return {
    gateways: [...new Map(all.map((gateway) => [gateway.address, gateway])).values()],
    instances: nodes.flatMap(({ InstanceId: id = "", SubnetId, PublicIpAddress: address }) =>
      address && isDirect(SubnetId) ? [{ id, address }] : [],
    ),
    opaque: subnets.filter((subnet) => routeOf(subnet) && !isDirect(subnet) && translated(subnet).length === 0),
    isolated: subnets.filter((subnet) => !routeOf(subnet) || stranded.some(({ SubnetId }) => SubnetId === subnet)),
  };
}

/** Those of the VPC's DNS attributes that are off. Nodes find the private endpoint only if none is. */
export async function dnsAttributesOff({ ec2 }: Aws, VpcId: string): Promise<string[]> {
  const off = (["enableDnsSupport", "enableDnsHostnames"] as const).map(async (Attribute) => {
    const reply = await ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute }));
    return (Attribute === "enableDnsSupport" ? reply.EnableDnsSupport : reply.EnableDnsHostnames)?.Value
      ? []
      : Attribute;
  });
  return (await Promise.all(off)).flat();
}
