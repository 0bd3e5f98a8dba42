import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { paginateDescribeImages, paginateDescribeInstances } from "@aws-sdk/client-ec2";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { collect } from "../aws/paging.ts";
import { instancesOf } from "../aws/scaling-groups.ts";
import { fromTagList } from "../aws/shapes.ts";
import type { InstancesDistribution } from "../model/desired.ts";
import type { LiveSelfManagedGroup } from "../model/live.ts";
import { compareVersions } from "../model/versions.ts";
import { kubeletSettingsIn } from "./kubelet-settings.ts";
import { machineOf, type Surroundings, templateVersion } from "./machine.ts";
import { stackOf } from "./stacks.ts";
import { registrationIn } from "./user-data.ts";

const NAME_TAGS = [
  "alpha.eksctl.io/nodegroup-name",
  "alpha.rafay.io/nodegroup-name",
  "eksctl.io/v1alpha2/nodegroup-name",
];

/** The names of the images that AWS, Bottlerocket and Canonical publish hold their Kubernetes version. */
const MINOR_IN_NAME = /(?:^amazon-eks-.*?-|^bottlerocket-aws-k8s-|EKS_Optimized-|^ubuntu-eks.*?k8s_)(1\.\d\d)\b/;

function familyInName(name: string): string | undefined {
  if (name.startsWith("amazon-eks-")) return name.includes("-al2023-") ? "AmazonLinux2023" : "AmazonLinux2";
  if (name.startsWith("bottlerocket-")) return name.includes("-fips-") ? "BottlerocketFips" : "Bottlerocket";
  const [, year, edition] = /^Windows_Server-(\w+)-English-(Core|Full)-EKS/.exec(name) ?? [];
  return year && `WindowsServer${year}${edition}Container`;
}

/** The cluster's Auto Scaling groups that no managed group owns. */
export async function observeSelfManagedGroups(aws: Aws, around: Surroundings): Promise<LiveSelfManagedGroup[]> {
  const own = (await around.scalingGroups).filter(({ Tags }) => !("eks:nodegroup-name" in fromTagList(Tags)));
  const groups = await Promise.all(own.map((group) => selfManagedGroup(aws, group, around)));
  return groups.sort((a, b) => compareVersions(a.name, b.name));
}

async function selfManagedGroup(
  aws: Aws,
  group: AutoScalingGroup,
  around: Surroundings,
): Promise<LiveSelfManagedGroup> {
  const scalingGroupName = given(group.AutoScalingGroupName, "the Auto Scaling group's name");
  const tags = fromTagList(group.Tags);
  const stack = stackOf(tags);
  const reference = group.LaunchTemplate ?? group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
  const [launched, running] = await Promise.all([
    templateVersion(aws, reference?.LaunchTemplateId, reference?.Version),
    runningImages(aws, scalingGroupName),
  ]);
  const template = launched?.LaunchTemplateData;
  const names = await imageNames(aws, [...new Set([template?.ImageId ?? [], running].flat())]);
  const minors = [...names.values()].map((name) => MINOR_IN_NAME.exec(name)?.[1]);
  const amiFamily = familyInName(names.get(template?.ImageId ?? "") ?? "");
  const instancesDistribution = distributionOf(group);
  return {
    kind: "self-managed",
    name: NAME_TAGS.map((key) => tags[key]).find(Boolean) ?? scalingGroupName,
    scalingGroupName,
    createdAt: group.CreatedTime?.toISOString(),
    launchTemplate: launched?.LaunchTemplateId
      ? { id: launched.LaunchTemplateId, version: String(launched.VersionNumber) }
      : undefined,
    version: minors.every((minor) => minor !== undefined) ? minors.sort(compareVersions)[0] : undefined,
    amiFamily,
    instanceTypes: instancesDistribution?.instanceTypes ?? [template?.InstanceType ?? []].flat(),
    instancesDistribution,
    ...registrationIn(template?.UserData),
    desiredCapacity: given(group.DesiredCapacity, "the Auto Scaling group's size"),
    minSize: given(group.MinSize, "the Auto Scaling group's minimum"),
    maxSize: given(group.MaxSize, "the Auto Scaling group's maximum"),
    subnets: (group.VPCZoneIdentifier?.split(",") ?? []).map((id) => id.trim()).sort(),
    tags,
    stack,
    machine: await machineOf(template, { stack, bottlerocket: !!amiFamily?.startsWith("Bottlerocket") }, around),
    kubelet: kubeletSettingsIn(template?.UserData, !amiFamily),
    instances: instancesOf(group),
  };
}

/** Instances keep the image that they were launched with, whatever the template says now. */
async function runningImages({ ec2 }: Aws, scalingGroupName: string): Promise<string[]> {
  const Filters = [
    { Name: "tag:aws:autoscaling:groupName", Values: [scalingGroupName] },
    { Name: "instance-state-name", Values: ["pending", "running"] },
  ];
  const reservations = await collect(
    paginateDescribeInstances({ client: ec2 }, { Filters }),
    (page) => page.Reservations,
  );
  return reservations.flatMap(({ Instances = [] }) => Instances.flatMap(({ ImageId }) => ImageId ?? []));
}

/** By id. The name is empty for an image that is gone or hidden. */
async function imageNames({ ec2 }: Aws, ids: readonly string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const request = { Filters: [{ Name: "image-id", Values: [...ids] }], IncludeDeprecated: true };
  const images = await collect(paginateDescribeImages({ client: ec2 }, request), (page) => page.Images);
  return new Map(ids.map((id) => [id, images.find(({ ImageId }) => ImageId === id)?.Name ?? ""]));
}

function distributionOf({
  MixedInstancesPolicy: policy,
  CapacityRebalance,
}: AutoScalingGroup): InstancesDistribution | undefined {
  if (!policy) return undefined;
  const mix = policy.InstancesDistribution;
  return {
    instanceTypes: policy.LaunchTemplate?.Overrides?.flatMap(({ InstanceType }) => InstanceType ?? []),
    maxPrice: mix?.SpotMaxPrice ? Number(mix.SpotMaxPrice) : undefined,
    onDemandBaseCapacity: mix?.OnDemandBaseCapacity,
    onDemandPercentageAboveBaseCapacity: mix?.OnDemandPercentageAboveBaseCapacity,
    spotInstancePools: mix?.SpotInstancePools,
    spotAllocationStrategy: mix?.SpotAllocationStrategy,
    capacityRebalance: CapacityRebalance ?? false,
  };
}
