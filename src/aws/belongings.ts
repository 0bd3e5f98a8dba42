import { paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import {
  DescribeLaunchTemplatesCommand,
  paginateDescribeInstances,
  paginateDescribeNetworkInterfaces,
} from "@aws-sdk/client-ec2";
import type { Nodegroup } from "@aws-sdk/client-eks";
import { GetRoleCommand, paginateListInstanceProfilesForRole } from "@aws-sdk/client-iam";
import {
  type Belongings,
  type Dependant,
  type GroupReferences,
  roleNameOf,
  type Shareable,
  type Stack,
} from "../model/belongings.ts";
import { isSameRole } from "../model/live.ts";
import { MADE_FOR_TAG } from "../model/ownership.ts";
import { hasTrouble, unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";
import { collect } from "./paging.ts";
import { fromTagList } from "./shapes.ts";
import { readStack } from "./stacks.ts";

/** `own` is the group itself, unless it is gone, and `others` are the cluster's other managed groups. */
export async function readBelongings(
  aws: Aws,
  clusterName: string,
  references: GroupReferences,
  { own, others }: { own?: Nodegroup; others: readonly Nodegroup[] },
): Promise<Belongings> {
  const { roleArn, templateId } = references;
  const stack = references.stack ? readStack(aws, references.stack) : Promise.resolve(undefined);
  const [found, dependants, ofRole, template] = await Promise.all([
    stack,
    stack.then((each) => readDependants(aws, own, each)),
    readRole(aws, clusterName, roleArn, own),
    templateId ? readTemplate(aws, templateId) : undefined,
  ]);
  const sharedWith = (shareable: Shareable | undefined, uses: (group: Nodegroup) => boolean): Shareable | undefined => {
    const user = others.find(uses)?.nodegroupName;
    return shareable && user ? { ...shareable, user: `the node group ${user}` } : shareable;
  };
  return {
    stack: found,
    role: sharedWith(ofRole.role, ({ nodeRole = "" }) => isSameRole(nodeRole, roleArn)),
    template: sharedWith(template, ({ launchTemplate }) => launchTemplate?.id === templateId),
    selfManagedNodes: ofRole.selfManagedNodes,
    dependants,
  };
}

/** An instance has a role only through an instance profile, so the profiles show its users in every region. */
async function readRole(
  aws: Aws,
  clusterName: string,
  arn: string,
  own: Nodegroup | undefined,
): Promise<Pick<Belongings, "role" | "selfManagedNodes">> {
  const RoleName = roleNameOf(arn);
  try {
    const [{ Role }, profiles] = await Promise.all([
      aws.iam.send(new GetRoleCommand({ RoleName })),
      collect(paginateListInstanceProfilesForRole({ client: aws.iam }, { RoleName }), (page) => page.InstanceProfiles),
    ]);
    // EKS makes a profile for each managed group, and names it after the id at the end of the group's ARN.
    const id = own?.nodegroupArn?.split("/").at(-1);
    const others = profiles.filter(({ InstanceProfileName: name }) => !(id && name?.endsWith(id)));
    const user = others[0] && `the instance profile ${others[0].InstanceProfileName}`;
    const arns = others.flatMap(({ Arn }) => Arn ?? []);
    return {
      role: { madeFor: fromTagList(Role?.Tags)[MADE_FOR_TAG], user },
      selfManagedNodes: arns.length > 0 ? await selfManagedNodesWith(aws, clusterName, arns) : [],
    };
  } catch (error) {
    if (hasTrouble(error, "not-found")) return { selfManagedNodes: [] };
    // Many who may delete a group may not read IAM. Then the role is not touched.
    if (hasTrouble(error, "denied")) return { role: { unread: error.message }, selfManagedNodes: [] };
    throw error;
  }
}

async function selfManagedNodesWith({ ec2 }: Aws, clusterName: string, profiles: string[]): Promise<string[]> {
  const Filters = [
    { Name: "iam-instance-profile.arn", Values: profiles },
    { Name: "tag-key", Values: [`kubernetes.io/cluster/${clusterName}`] },
    { Name: "instance-state-name", Values: ["pending", "running"] },
  ];
  const found = await collect(paginateDescribeInstances({ client: ec2 }, { Filters }), (page) => page.Reservations);
  return found
    .flatMap(({ Instances = [] }) => Instances)
    .flatMap(({ InstanceId, Tags }) => (InstanceId && !("eks:nodegroup-name" in fromTagList(Tags)) ? [InstanceId] : []))
    .sort();
}

/** The Auto Scaling group of a managed group runs EKS's copy of the template, so any that runs this one is another's. */
async function readTemplate({ ec2, autoscaling }: Aws, id: string): Promise<Shareable | undefined> {
  const pages = paginateDescribeAutoScalingGroups({ client: autoscaling, pageSize: 100 }, { IncludeInstances: false });
  const [reply, groups] = await Promise.all([
    unlessMissing(ec2.send(new DescribeLaunchTemplatesCommand({ LaunchTemplateIds: [id] }))),
    collect(pages, (page) => page.AutoScalingGroups),
  ]);
  const user = groups.find(({ LaunchTemplate, MixedInstancesPolicy }) => {
    const mix = MixedInstancesPolicy?.LaunchTemplate;
    const inMix = [mix, ...(mix?.Overrides ?? [])].map((each) => each?.LaunchTemplateSpecification);
    return [LaunchTemplate, ...inMix].some((each) => each?.LaunchTemplateId === id);
  });
  return (
    reply && {
      madeFor: fromTagList(reply.LaunchTemplates?.[0]?.Tags)[MADE_FOR_TAG],
      user: user && `the Auto Scaling group ${user.AutoScalingGroupName}`,
    }
  );
}

/** What would keep the security groups of a node group, or of its stack, from being deleted. */
export async function readDependants(
  { ec2 }: Aws,
  own: Nodegroup | undefined,
  stack: Stack | undefined,
): Promise<Dependant[]> {
  const ofStack = stack?.resources.flatMap(({ type, id }) => (type === "AWS::EC2::SecurityGroup" && id) || []) ?? [];
  const Values = [ofStack, own?.resources?.remoteAccessSecurityGroup ?? []].flat();
  if (Values.length === 0) return [];
  const scalingGroups = own?.resources?.autoScalingGroups?.flatMap(({ name }) => name ?? []) ?? [];
  const ofGroup = { Filters: [{ Name: "tag:aws:autoscaling:groupName", Values: scalingGroups }] };
  const [interfaces, reservations] = await Promise.all([
    collect(
      paginateDescribeNetworkInterfaces({ client: ec2 }, { Filters: [{ Name: "group-id", Values }] }),
      (page) => page.NetworkInterfaces,
    ),
    scalingGroups.length > 0
      ? collect(paginateDescribeInstances({ client: ec2 }, ofGroup), (page) => page.Reservations)
      : [],
  ]);
  const nodes = new Set(reservations.flatMap(({ Instances = [] }) => Instances.map(({ InstanceId }) => InstanceId)));
  return interfaces.flatMap(({ NetworkInterfaceId: id, Attachment, Groups }) => {
    const securityGroup = Values.find((each) => Groups?.some(({ GroupId }) => GroupId === each));
    if (!id || !securityGroup || nodes.has(Attachment?.InstanceId)) return [];
    return [{ id, securityGroup, ofStack: ofStack.includes(securityGroup) }];
  });
}
