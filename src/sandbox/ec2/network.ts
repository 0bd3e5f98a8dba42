import { z } from "zod";
import { tagList } from "../cloud/tags.ts";
import { freeAddresses } from "../limits.ts";
import { AwsError } from "../wire/aws-error.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { listing, lookUp, names, search } from "./filters.ts";
import { groupRuleHandlers } from "./group-rules.ts";
import { tagSpecifications, tagsFor } from "./template-data.ts";

const groupText = z.string().regex(/^[\w .\-:/()#,@[\]+=&;{}!$*]{1,255}$/);

const noSuchInterface = (id: string): AwsError =>
  new AwsError(400, "InvalidNetworkInterfaceID.NotFound", `The networkInterface ID '${id}' does not exist`);

export const networkHandlers: Handlers = {
  ...groupRuleHandlers,

  DescribeSubnets: handler(listing().extend({ SubnetId: names }), (input, call) => {
    const { region } = call;
    const [subnets, NextToken] = search(input, call, {
      among: region.subnets.values(),
      named: lookUp(
        input.SubnetId,
        (id) => region.subnets.get(id),
        (id) => new AwsError(400, "InvalidSubnetID.NotFound", `The subnet ID '${id}' does not exist`),
      ),
      filters: {
        "subnet-id": (subnet) => subnet.id,
        "vpc-id": (subnet) => subnet.vpcId,
        "availability-zone": (subnet) => subnet.zone,
        "cidr-block": (subnet) => subnet.cidr,
        "map-public-ip-on-launch": (subnet) => String(subnet.public),
        state: () => "available",
      },
      tags: (subnet) => subnet.tags,
    });
    const Subnets = subnets.map((subnet) => ({
      SubnetId: subnet.id,
      SubnetArn: region.arn("ec2", `subnet/${subnet.id}`),
      OwnerId: region.account,
      VpcId: subnet.vpcId,
      State: "available",
      AvailabilityZone: subnet.zone,
      AvailabilityZoneId: region.zoneId(subnet.zone),
      CidrBlock: subnet.cidr,
      AvailableIpAddressCount: freeAddresses(region, subnet),
      DefaultForAz: false,
      MapPublicIpOnLaunch: subnet.public,
      Tags: tagList(subnet.tags),
    }));
    return { Subnets, NextToken };
  }),

  DescribeSecurityGroups: handler(listing().extend({ GroupId: names }), (input, call) => {
    const { region } = call;
    const [groups, NextToken] = search(input, call, {
      among: region.securityGroups.values(),
      named: lookUp(
        input.GroupId,
        (id) => region.securityGroups.get(id),
        (id) => new AwsError(400, "InvalidGroup.NotFound", `The security group '${id}' does not exist`),
      ),
      filters: {
        "group-id": (group) => group.id,
        "group-name": (group) => group.name,
        "vpc-id": (group) => group.vpcId,
      },
      tags: (group) => group.tags,
    });
    const SecurityGroups = groups.map((group) => ({
      GroupId: group.id,
      SecurityGroupArn: region.arn("ec2", `security-group/${group.id}`),
      GroupName: group.name,
      Description: group.description,
      OwnerId: region.account,
      VpcId: group.vpcId,
      IpPermissions: [],
      IpPermissionsEgress: [{ IpProtocol: "-1", IpRanges: [{ CidrIp: "0.0.0.0/0" }] }],
      Tags: tagList(group.tags),
    }));
    return { SecurityGroups, NextToken };
  }),

  DescribeNetworkInterfaces: handler(listing().extend({ NetworkInterfaceId: names }), (input, call) => {
    const { region } = call;
    const [found, NextToken] = search(input, call, {
      among: region.interfaces.values(),
      named: lookUp(input.NetworkInterfaceId, (id) => region.interfaces.get(id), noSuchInterface),
      filters: {
        "group-id": (each) => each.securityGroupId,
        "subnet-id": (each) => each.subnet.id,
        status: () => "available",
      },
    });
    const NetworkInterfaces = found.map(({ id, subnet, securityGroupId: GroupId }) => ({
      NetworkInterfaceId: id,
      Status: "available",
      SubnetId: subnet.id,
      VpcId: subnet.vpcId,
      AvailabilityZone: subnet.zone,
      Groups: [{ GroupId, GroupName: region.securityGroups.get(GroupId)?.name }],
    }));
    return { NetworkInterfaces, NextToken };
  }),

  DeleteNetworkInterface: handler(
    z.strictObject({ NetworkInterfaceId: z.string() }),
    ({ NetworkInterfaceId: id }, { region }) => {
      if (!region.interfaces.delete(id)) throw noSuchInterface(id);
      return {};
    },
  ),

  CreateSecurityGroup: handler(
    z.strictObject({
      GroupName: groupText.refine((name) => !name.startsWith("sg-"), "Group names may not be in the format sg-*"),
      GroupDescription: groupText,
      VpcId: z.string().optional(),
      TagSpecification: tagSpecifications.optional(),
    }),
    ({ GroupName: name, GroupDescription: description, VpcId: vpcId, TagSpecification }, { region }) => {
      if (!vpcId) throw new AwsError(400, "VPCIdNotSpecified", "No default VPC for this user");
      if (![...region.subnets.values()].some((subnet) => subnet.vpcId === vpcId)) {
        throw new AwsError(400, "InvalidVpcID.NotFound", `The vpc ID '${vpcId}' does not exist`);
      }
      const siblings = [...region.securityGroups.values()].filter((group) => group.vpcId === vpcId);
      if (siblings.some((group) => group.name.toLowerCase() === name.toLowerCase())) {
        const message = `The security group '${name}' already exists for VPC '${vpcId}'`;
        throw new AwsError(400, "InvalidGroup.Duplicate", message);
      }
      const id = region.id("sg", vpcId, name);
      const tags = tagsFor("security-group", TagSpecification);
      region.securityGroups.set(id, { id, vpcId, name, description, tags });
      return { GroupId: id, SecurityGroupArn: region.arn("ec2", `security-group/${id}`), Tags: tagList(tags) };
    },
  ),
};
