import { z } from "zod";
import { hexId } from "../cloud/ids.ts";
import type { Region } from "../cloud/region.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formBoolean } from "../wire/form.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { listing, search } from "./filters.ts";
import type { Subnet } from "./records.ts";

// Every VPC is laid out as eksctl's default: public subnets use an internet gateway, and the rest share one NAT gateway.

const subnetsOf = (region: Region, vpcId: string): Subnet[] =>
  [...region.subnets.values()].filter((subnet) => subnet.vpcId === vpcId);
const vpcsOf = (region: Region): string[] => [...new Set([...region.subnets.values()].map(({ vpcId }) => vpcId))];

/** The same on every run. Nothing is ever sent to it. */
export const publicAddressOf = (id: string): string => `52.${Buffer.from(hexId(6, id), "hex").join(".")}`;

function requireVpc(region: Region, id: string): void {
  if (!vpcsOf(region).includes(id))
    throw new AwsError(400, "InvalidVpcID.NotFound", `The vpc ID '${id}' does not exist`);
}

const switched = z.strictObject({ Value: formBoolean }).optional();

export const routingHandlers: Handlers = {
  DescribeRouteTables: handler(listing(5, 100), (input, call) => {
    const { region } = call;
    const [tables, NextToken] = search(input, call, {
      among: vpcsOf(region).flatMap((vpcId) => [true, false].map((open) => ({ vpcId, open }))),
      named: [],
      filters: { "vpc-id": ({ vpcId }) => vpcId },
    });
    const RouteTables = tables.map(({ vpcId, open }) => {
      const RouteTableId = region.id("rtb", vpcId, open);
      const target = open ? { GatewayId: region.id("igw", vpcId) } : { NatGatewayId: region.id("nat", vpcId) };
      const explicit = subnetsOf(region, vpcId).filter((subnet) => subnet.public);
      return {
        RouteTableId,
        VpcId: vpcId,
        // A subnet that is associated with no table uses the main one.
        Associations: open
          ? explicit.map(({ id }) => ({ RouteTableId, SubnetId: id, Main: false }))
          : [{ RouteTableId, Main: true }],
        Routes: [{ DestinationCidrBlock: "0.0.0.0/0", State: "active", ...target }],
      };
    });
    return { RouteTables, NextToken };
  }),

  DescribeNatGateways: handler(listing(), (input, call) => {
    const [vpcs, NextToken] = search(input, call, {
      among: vpcsOf(call.region),
      named: [],
      filters: { "vpc-id": (id) => id },
    });
    const NatGateways = vpcs.map((VpcId) => {
      const NatGatewayId = call.region.id("nat", VpcId);
      const NatGatewayAddresses = [{ PublicIp: publicAddressOf(NatGatewayId), IsPrimary: true }];
      return { NatGatewayId, VpcId, State: "available", ConnectivityType: "public", NatGatewayAddresses };
    });
    return { NatGateways, NextToken };
  }),

  DescribeVpcAttribute: handler(
    z.strictObject({ VpcId: z.string(), Attribute: z.enum(["enableDnsSupport", "enableDnsHostnames"]) }),
    ({ VpcId, Attribute }, { region }) => {
      requireVpc(region, VpcId);
      return { VpcId, [Attribute]: { Value: region.vpcAttributes.get(`${VpcId} ${Attribute}`) ?? true } };
    },
  ),

  ModifyVpcAttribute: handler(
    z.strictObject({ VpcId: z.string(), EnableDnsSupport: switched, EnableDnsHostnames: switched }),
    ({ VpcId, EnableDnsSupport: support, EnableDnsHostnames: hostnames }, { region }) => {
      requireVpc(region, VpcId);
      const given = support ?? hostnames;
      if (!given || (support && hostnames))
        throw new AwsError(400, "InvalidParameterCombination", "Give exactly one attribute.");
      region.vpcAttributes.set(`${VpcId} ${support ? "enableDnsSupport" : "enableDnsHostnames"}`, given.Value);
      return {};
    },
  ),
};
