import { paginateDescribeSecurityGroups } from "@aws-sdk/client-ec2";
import type { Aws } from "../aws/clients.ts";
import { templateVersion } from "../aws/launch-templates.ts";
import { collect } from "../aws/paging.ts";
import { customAmiOf } from "../model/ami.ts";
import type { DesiredCluster, DesiredNodeGroup } from "../model/desired.ts";
import { architectureOf } from "../model/images.ts";
import { type LiveCluster, type LiveManagedGroup, managedGroupsOf } from "../model/live.ts";
import { securityGroupsAfter } from "../model/security-groups.ts";
import type { NextVersion, TemplateFacts } from "../model/template-facts.ts";
import { pinned } from "../model/versions.ts";
import { observeAmis } from "./amis.ts";
import { observeInstanceTypes } from "./instance-types.ts";
import { machineWith } from "./machine.ts";
import { changesBetween, forbiddenIn } from "./template-changes.ts";

/** Looks up what changed launch templates would refer to. `upgrading` says that any group may have to move. */
export async function observeTemplateFacts(
  aws: Aws,
  desired: DesiredCluster,
  live: LiveCluster,
  upgrading: boolean,
): Promise<TemplateFacts> {
  const inFile = (name: string): DesiredNodeGroup | undefined => desired.nodeGroups.find((each) => each.name === name);
  const managed = managedGroupsOf(live);
  const versions = await Promise.all(managed.map((group) => nextVersionOf(aws, inFile(group.name), group, live)));
  const nextVersions = new Map(versions.flat());

  const ids = managed.flatMap(({ name, version, machine }) => {
    const mayMove = upgrading || (pinned(inFile(name)?.version) ?? version) !== version;
    return mayMove ? (customAmiOf(machine) ?? []) : [];
  });
  const types: string[] = [];
  for (const wanted of desired.nodeGroups) {
    const present = live.nodeGroups.find(({ name }) => name === wanted.name);
    const next = nextVersions.get(wanted.name);
    const [from, to] = [customAmiOf(present?.machine ?? {}), customAmiOf(next?.machine ?? wanted)];
    if ((!to || to === from) && !next?.newInstanceType) continue;
    ids.push(...[from, to].flatMap((id) => id ?? []));
    const named = [wanted.instanceTypes, wanted.instancesDistribution?.instanceTypes, next?.newInstanceType];
    types.push(...[...named, present?.instanceTypes].flatMap((each) => each ?? []));
  }
  const regrouped = managed.some((group) => {
    const { securityGroups, launchTemplate = group.launchTemplate } = inFile(group.name) ?? {};
    return (
      launchTemplate?.id !== group.launchTemplate?.id || securityGroupsAfter(securityGroups?.attachIDs, group, live)
    );
  });

  const [amis, hardware, taggedSecurityGroups] = await Promise.all([
    observeAmis(aws, ids),
    observeInstanceTypes(aws, types),
    regrouped || nextVersions.size > 0 ? observeTagged(aws, live) : [],
  ]);
  const architectures = Object.entries(hardware).map(([type, each]) => [type, architectureOf(each)] as const);
  return { amis, architectures: new Map(architectures), nextVersions, taggedSecurityGroups };
}

async function nextVersionOf(
  aws: Aws,
  wanted: DesiredNodeGroup | undefined,
  { name, launchTemplate: running, machine }: LiveManagedGroup,
  live: LiveCluster,
): Promise<[string, NextVersion][]> {
  const { id, version } = wanted?.launchTemplate ?? {};
  if (!running || !version || id !== running.id || version === running.version) return [];
  const [from, to] = await Promise.all([running.version, version].map((each) => templateVersion(aws, id, each)));
  if (!to) return [];
  const data = to.LaunchTemplateData ?? {};
  const ofStacks = machine.securityGroupIds.filter((each) => !machine.attachIDs.includes(each));
  const isImplicit = (each: string): boolean => each === live.securityGroupId || ofStacks.includes(each);
  const next = {
    machine: machineWith(data, !!machine.bottlerocketSettings, isImplicit),
    newInstanceType: data.InstanceType === from?.LaunchTemplateData?.InstanceType ? undefined : data.InstanceType,
    changes: changesBetween(from?.LaunchTemplateData ?? {}, data),
    forbidden: forbiddenIn(data, from?.LaunchTemplateData ?? data),
  };
  return [[name, next]];
}

async function observeTagged({ ec2 }: Aws, { vpcId, identity }: LiveCluster): Promise<string[]> {
  const Filters = [
    { Name: "vpc-id", Values: [vpcId] },
    { Name: "tag-key", Values: [`kubernetes.io/cluster/${identity.name}`] },
  ];
  const pages = paginateDescribeSecurityGroups({ client: ec2 }, { Filters });
  return (await collect(pages, (page) => page.SecurityGroups)).flatMap(({ GroupId }) => GroupId ?? []);
}
