import {
  type Belongings,
  type Dependant,
  type GroupReferences,
  roleNameOf,
  type Shareable,
  type Stack,
  type StackResource,
} from "../../model/belongings.ts";
import { isSameRole } from "../../model/live.ts";

// Why something of a group's has to stay. The plan asks, and the task asks again.

/** What eksctl and Rafay put in a group's stack, besides the group, its role and its launch template. */
const ACCESSORY = /^AWS::(IAM::(Policy|ManagedPolicy)|EC2::(SecurityGroup(Ingress|Egress)?|PlacementGroup))$/;

/** Ends a sentence that starts with the role or the template. Undefined if nothing else uses it. */
export function whyShared(shareable: Shareable | undefined): string | undefined {
  if (shareable?.user) return `is also used by ${shareable.user}`;
  return shareable?.unread && "may be in use elsewhere, which could not be read";
}

/** Whether a plan comes back to the stack once its group is gone. */
export const isFoundAgain = ({ status, forCluster, forGroup }: Stack, clusterName: string, name: string): boolean =>
  status === "DELETE_FAILED" && forCluster === clusterName && forGroup === name;

/** Undefined if the stack holds the group, or did until its deletion failed, and nothing that is not the group's alone. */
export function whyStackStays(
  stack: Stack,
  clusterName: string,
  { name, roleArn = "", templateId, scalingGroup, profile: profileName }: GroupReferences,
  { role, template, profile }: Pick<Belongings, "role" | "template" | "profile">,
): string | undefined {
  const isGroup = ({ type, id }: StackResource): boolean =>
    scalingGroup
      ? type === "AWS::AutoScaling::AutoScalingGroup" && id === scalingGroup
      : type === "AWS::EKS::Nodegroup" && id === `${clusterName}/${name}`;
  const isRole = ({ type, id }: StackResource): boolean => type === "AWS::IAM::Role" && id === roleNameOf(roleArn);
  const isTemplate = ({ type, id }: StackResource): boolean => type === "AWS::EC2::LaunchTemplate" && id === templateId;
  const isProfile = ({ type, id }: StackResource): boolean =>
    type === "AWS::IAM::InstanceProfile" && id === profileName;
  const isEntry = ({ type, id }: StackResource): boolean =>
    type === "AWS::EKS::AccessEntry" &&
    id.split("|").every((part) => part === clusterName || isSameRole(part, roleArn));
  const isAccessory = ({ type }: StackResource): boolean =>
    type === "AWS::CDK::Metadata" || (stack.forGroup === name && ACCESSORY.test(type));

  const { resources } = stack;
  const foreign = resources.find(
    (each) => ![isGroup, isRole, isTemplate, isProfile, isEntry, isAccessory].some((is) => is(each)),
  );
  if (stack.isNested) return "it is part of another stack";
  if (!resources.some(isGroup) && !isFoundAgain(stack, clusterName, name)) return "it does not hold the group";
  if (foreign) return `it also holds ${foreign.type} ${foreign.id}`;
  if (resources.some(isProfile) && whyShared(profile)) return `its instance profile ${whyShared(profile)}`;
  if ([isRole, isEntry].some((is) => resources.some(is)) && whyShared(role)) return `its role ${whyShared(role)}`;
  if (resources.some(isTemplate) && whyShared(template)) return `its launch template ${whyShared(template)}`;
  return undefined;
}

export const showDependants = (dependants: readonly Dependant[]): string =>
  dependants
    .map(({ id, securityGroup, ruleOf }) =>
      ruleOf
        ? `the rule ${id} of ${ruleOf} refers to ${securityGroup}`
        : `the network interface ${id} uses ${securityGroup}`,
    )
    .join(", ");
