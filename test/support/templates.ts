import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { paginateDescribeInstances } from "@aws-sdk/client-ec2";
import { SSM } from "@aws-sdk/client-ssm";

const configOf = ({ endpoint }) => ({ endpoint, region: "us-west-2" });

export const attaching = (...attachIDs) => ({ securityGroups: { attachIDs } });
export const base64 = (text) => Buffer.from(text).toString("base64");
export const tagsOf = ({ Tags = [] }) => Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
export const codesOf = ({ findings }) => findings.map(({ code }) => code);
export const clusterGroupOf = async (world) => (await world.cluster()).resourcesVpcConfig.clusterSecurityGroupId;

export async function newSecurityGroup(world, GroupName) {
  const VpcId = (await world.cluster()).resourcesVpcConfig.vpcId;
  return (await world.ec2.createSecurityGroup({ GroupName, Description: GroupName, VpcId })).GroupId;
}

async function published(world, Name) {
  return (await new SSM(configOf(world)).getParameter({ Name })).Parameter.Value;
}

// Images whose names tell their Kubernetes version.
export const amazonLinux = (world, minor, cpu = "x86_64") =>
  published(world, `/aws/service/eks/optimized-ami/${minor}/amazon-linux-2023/${cpu}/standard/recommended/image_id`);
export const bottlerocket = (world, minor) =>
  published(world, `/aws/service/bottlerocket/aws-k8s-${minor}/x86_64/latest/image_id`);

export async function scalingGroupOf(world, name) {
  const AutoScalingGroupNames = [(await world.group(name)).resources.autoScalingGroups[0].name];
  const reply = await new AutoScaling(configOf(world)).describeAutoScalingGroups({ AutoScalingGroupNames });
  return reply.AutoScalingGroups[0];
}

export async function instancesOf(world, name) {
  const Filters = [{ Name: "tag:eks:nodegroup-name", Values: [name] }];
  const instances = [];
  for await (const { Reservations } of paginateDescribeInstances({ client: world.ec2 }, { Filters })) {
    instances.push(...Reservations.flatMap(({ Instances }) => Instances));
  }
  return instances;
}

/** A group as the console or Terraform would make it, beside `web`, and with a launch template if there is data for one. */
export async function addForeignGroup(world, nodegroupName, LaunchTemplateData = undefined) {
  const { subnets, nodeRole } = await world.group("web");
  const made =
    LaunchTemplateData &&
    (await world.ec2.createLaunchTemplate({ LaunchTemplateName: nodegroupName, LaunchTemplateData }));
  const launchTemplate = made && { id: made.LaunchTemplate.LaunchTemplateId };
  const scalingConfig = { desiredSize: 2, minSize: 1, maxSize: 4 };
  await world.eks.createNodegroup({
    clusterName: "prod",
    nodegroupName,
    subnets,
    nodeRole,
    launchTemplate,
    scalingConfig,
  });
  world.pass(60_000);
}

/** Adds a version on top of the one that a group runs. */
export async function addVersion(world, name, LaunchTemplateData) {
  const { id: LaunchTemplateId, version: SourceVersion } = (await world.group(name)).launchTemplate;
  const reply = await world.ec2.createLaunchTemplateVersion({ LaunchTemplateId, SourceVersion, LaunchTemplateData });
  return String(reply.LaunchTemplateVersion.VersionNumber);
}
