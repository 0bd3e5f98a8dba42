import { paginateDescribeSecurityGroups, paginateDescribeSubnets } from "@aws-sdk/client-ec2";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { collect } from "../aws/paging.ts";
import { fromTagList } from "../aws/shapes.ts";
import type { Subnet } from "../model/live.ts";
import { stackOf } from "./stacks.ts";

const inVpc = (vpcId: string): { Filters: { Name: string; Values: string[] }[] } => ({
  Filters: [{ Name: "vpc-id", Values: [vpcId] }],
});

export async function observeSubnets({ ec2 }: Aws, vpcId: string): Promise<Subnet[]> {
  const subnets = await collect(paginateDescribeSubnets({ client: ec2 }, inVpc(vpcId)), (page) => page.Subnets);
  return subnets.map((subnet) => ({
    id: given(subnet.SubnetId, "a subnet's id"),
    zone: given(subnet.AvailabilityZone, "a subnet's zone"),
    zoneId: subnet.AvailabilityZoneId,
    cidr: subnet.CidrBlock,
    freeAddresses: given(subnet.AvailableIpAddressCount, "a subnet's free addresses"),
    forPods: (fromTagList(subnet.Tags)["kubernetes.io/role/cni"] ?? "0") !== "0",
    public: subnet.MapPublicIpOnLaunch ?? false,
  }));
}

/** The VPC's security groups by id, each with the stack that made it, if one did. */
export async function observeSecurityGroups({ ec2 }: Aws, vpcId: string): Promise<Map<string, string | undefined>> {
  const pages = paginateDescribeSecurityGroups({ client: ec2, pageSize: 1000 }, inVpc(vpcId));
  const groups = await collect(pages, (page) => page.SecurityGroups);
  return new Map(
    groups.map(({ GroupId, Tags }) => [given(GroupId, "a security group's id"), stackOf(fromTagList(Tags))]),
  );
}
