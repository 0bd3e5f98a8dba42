import { paginateDescribeNetworkInterfaces, paginateDescribeSecurityGroupRules } from "@aws-sdk/client-ec2";
import type { Nodegroup } from "@aws-sdk/client-eks";
import { type Dependant, idsIn, type Stack } from "../model/belongings.ts";
import type { Aws } from "./clients.ts";
import { runningInstances } from "./instances.ts";
import { collect } from "./paging.ts";

/** What would keep the security groups of a group's stack, or the one that EKS made for it, from being deleted. */
export async function readDependants(
  aws: Aws,
  { own, scalingGroup }: { readonly own?: Nodegroup; readonly scalingGroup?: string },
  stack: Stack | undefined,
): Promise<Dependant[]> {
  const { ec2: client } = aws;
  const ofStack = idsIn(stack, "AWS::EC2::SecurityGroup");
  const Values = [ofStack, own?.resources?.remoteAccessSecurityGroup ?? []].flat();
  if (Values.length === 0) return [];
  const scalingGroupName = scalingGroup ?? own?.resources?.autoScalingGroups?.[0]?.name;
  const [interfaces, rules, instances] = await Promise.all([
    collect(
      paginateDescribeNetworkInterfaces({ client }, { Filters: [{ Name: "group-id", Values }] }),
      (page) => page.NetworkInterfaces,
    ),
    // No filter finds rules by the group that they refer to.
    collect(paginateDescribeSecurityGroupRules({ client, pageSize: 1000 }, {}), (page) => page.SecurityGroupRules),
    scalingGroupName ? runningInstances(aws, scalingGroupName) : [],
  ]);

  const nodes = new Set(instances.map(({ InstanceId }) => InstanceId));
  const attached = interfaces.flatMap(({ NetworkInterfaceId: id, Attachment, Groups }) => {
    const securityGroup = Values.find((each) => Groups?.some(({ GroupId }) => GroupId === each));
    return id && securityGroup && !nodes.has(Attachment?.InstanceId) ? [{ id, securityGroup }] : [];
  });

  const ownRules = ["Ingress", "Egress"].flatMap((way) => idsIn(stack, `AWS::EC2::SecurityGroup${way}`));
  // An old stack does not know its rules by their ids, but eksctl names the group in their descriptions.
  const mark = ownRules.some((id) => !id.startsWith("sgr-")) ? ` group ${stack?.forGroup} ` : undefined;
  const referring = rules.flatMap(
    ({ SecurityGroupRuleId: id, GroupId: ruleOf = "", ReferencedGroupInfo, Description }) => {
      const securityGroup = Values.find((each) => each === ReferencedGroupInfo?.GroupId);
      const goesToo =
        Values.includes(ruleOf) || ownRules.includes(id ?? "") || (mark && `${Description} `.includes(mark));
      return id && securityGroup && !goesToo ? [{ id, securityGroup, ruleOf }] : [];
    },
  );
  return [...attached, ...referring].map((each) => ({ ...each, ofStack: ofStack.includes(each.securityGroup) }));
}
