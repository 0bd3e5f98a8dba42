import { z } from "zod";
import type { Region } from "../cloud/region.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formInteger } from "../wire/form.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { listing, search } from "./filters.ts";
import type { GroupRule } from "./records.ts";

const port = formInteger(-1, 65_535).optional();
const permission = z.strictObject({
  IpProtocol: z.string(),
  FromPort: port,
  ToPort: port,
  Groups: z.array(z.strictObject({ GroupId: z.string() })),
});

function requireGroup(region: Region, id: string): void {
  if (region.securityGroups.has(id)) return;
  throw new AwsError(400, "InvalidGroup.NotFound", `The security group '${id}' does not exist`);
}

const describeRule = (rule: GroupRule): object => ({
  SecurityGroupRuleId: rule.id,
  GroupId: rule.groupId,
  IsEgress: false,
  IpProtocol: rule.protocol,
  FromPort: rule.fromPort ?? -1,
  ToPort: rule.toPort ?? -1,
  ReferencedGroupInfo: { GroupId: rule.referencedId },
});

export const groupRuleHandlers: Handlers = {
  AuthorizeSecurityGroupIngress: handler(
    z.strictObject({ GroupId: z.string(), IpPermissions: z.array(permission) }),
    ({ GroupId: groupId, IpPermissions }, { region }) => {
      const rules = IpPermissions.flatMap(({ IpProtocol: protocol, FromPort: fromPort, ToPort: toPort, Groups }) =>
        Groups.map(({ GroupId: referencedId }) => {
          const rule = { groupId, referencedId, protocol, fromPort, toPort };
          return { ...rule, id: region.id("sgr", ...Object.values(rule)) };
        }),
      );
      for (const id of [groupId, ...rules.map(({ referencedId }) => referencedId)]) requireGroup(region, id);
      if (rules.some(({ id }) => region.groupRules.has(id))) {
        throw new AwsError(400, "InvalidPermission.Duplicate", "The specified rule already exists");
      }
      for (const rule of rules) region.groupRules.set(rule.id, rule);
      return { Return: true, SecurityGroupRules: rules.map(describeRule) };
    },
  ),

  RevokeSecurityGroupIngress: handler(
    z.strictObject({ GroupId: z.string(), SecurityGroupRuleId: z.array(z.string()) }),
    ({ GroupId, SecurityGroupRuleId: ids }, { region }) => {
      const missing = ids.find((id) => region.groupRules.get(id)?.groupId !== GroupId);
      if (missing) {
        throw new AwsError(
          400,
          "InvalidSecurityGroupRuleId.NotFound",
          `The security group rule ID '${missing}' does not exist`,
        );
      }
      for (const id of ids) region.groupRules.delete(id);
      return { Return: true };
    },
  ),

  DescribeSecurityGroupRules: handler(listing(), (input, call) => {
    const [rules, NextToken] = search(input, call, {
      among: call.region.groupRules.values(),
      named: [],
      filters: { "group-id": (rule) => rule.groupId, "security-group-rule-id": (rule) => rule.id },
    });
    return { SecurityGroupRules: rules.map(describeRule), NextToken };
  }),
};
