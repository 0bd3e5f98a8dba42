import type { DesiredCluster, DesiredNodeGroup, TextMap } from "../../model/desired.ts";
import type { Cloud } from "../cloud/cloud.ts";
import type { Region } from "../cloud/region.ts";

/** How the tool that a file is written for differs from the other. */
interface Tool {
  readonly name: string;
  /** The prefix of its labels and tags. */
  readonly domain: string;
  readonly instanceType: string;
  readonly endpoint: "public" | "private";
  readonly installsEbsDriver: boolean;
}

const EKSCTL: Tool = {
  name: "eksctl",
  domain: "alpha.eksctl.io",
  instanceType: "m5.large",
  endpoint: "public",
  installsEbsDriver: false,
};

const RAFAY: Tool = {
  name: "rafay",
  domain: "alpha.rafay.io",
  instanceType: "m5.xlarge",
  endpoint: "private",
  installsEbsDriver: true,
};

/** One cluster file on its way into the sandbox. */
export interface Seed {
  readonly file: DesiredCluster;
  readonly tool: Tool;
  readonly cloud: Cloud;
  readonly region: Region;
  readonly now: Date;
}

export function seedOf(cloud: Cloud, file: DesiredCluster): Seed {
  const tool = file.format === "eksctl" ? EKSCTL : RAFAY;
  return { file, tool, cloud, region: cloud.region(file.region), now: cloud.now() };
}

/** The CloudFormation stack of the cluster, or of one of its node groups. */
export const stackName = ({ tool, file }: Seed, group?: DesiredNodeGroup): string =>
  `${tool.name}-${file.name}-${group ? `nodegroup-${group.name}` : "cluster"}`;

/** What the tool labels a group's nodes with. */
export const nodeLabels = ({ tool, file }: Seed, group: DesiredNodeGroup): TextMap => ({
  ...group.labels,
  [`${tool.domain}/cluster-name`]: file.name,
  [`${tool.domain}/nodegroup-name`]: group.name,
});

/** The file's tags and the tool's own, for the cluster or for one of its node groups. */
export function toolTags({ tool, file }: Seed, group?: DesiredNodeGroup): TextMap {
  const ofGroup = group && {
    ...group.tags,
    [`${tool.domain}/nodegroup-name`]: group.name,
    [`${tool.domain}/nodegroup-type`]: group.kind === "managed" ? "managed" : "unmanaged",
  };
  return { ...file.tags, ...ofGroup, [`${tool.domain}/cluster-name`]: file.name };
}

export const stackTags = (seed: Seed, group?: DesiredNodeGroup): TextMap => ({
  ...toolTags(seed, group),
  "aws:cloudformation:stack-name": stackName(seed, group),
});

/** An empty list in a file says no more than a missing one. */
export const listed = <Item>(items: readonly Item[] | undefined): readonly Item[] | undefined =>
  items?.length ? items : undefined;
