import type { V1Node } from "@kubernetes/client-node";
import { DaytwoError } from "../model/errors.ts";
import type { NodeGroupList, NodeGroupSummary } from "../model/fleet.ts";
import { compareVersions } from "../model/versions.ts";
import { isReady, nodesOf, readNodes } from "./nodes.ts";
import { Gaps, type Visit } from "./site.ts";
import { type Surveyed, survey } from "./survey.ts";

export interface ListOptions {
  /** Each is `KEY=VALUE`, and all have to hold. */
  readonly filters?: readonly string[];
  readonly sort?: keyof typeof ORDERS;
  readonly desc?: boolean;
  readonly checkReadiness?: boolean;
}

type Test = (group: NodeGroupSummary) => boolean;

const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

const FILTERS: Readonly<Record<string, (value: string) => Test>> = {
  name: (value) => (group) => group.name.toLowerCase().includes(value.toLowerCase()),
  status: (value) => (group) => isSame(group.status, value),
  instanceType: (value) => (group) => [group.instanceType, ...group.instanceTypes].some((type) => isSame(type, value)),
  amiStatus: (value) => (group) => isSame(group.amiStatus, value),
};

/** A misspelt value would match nothing, and look like good news. */
const VALUES: Readonly<Record<string, readonly string[]>> = {
  status: ["CREATING", "ACTIVE", "UPDATING", "DELETING", "CREATE_FAILED", "DELETE_FAILED", "DEGRADED", "UNKNOWN"],
  amiStatus: ["Latest", "Outdated", "Updating", "Custom", "Unknown"],
};

const ORDERS = {
  name: () => 0,
  status: (a, b) => compareVersions(a.status, b.status),
  instance: (a, b) => compareVersions(a.instanceType, b.instanceType),
  nodes: (a, b) => a.readyNodes - b.readyNodes || a.desiredSize - b.desiredSize,
} satisfies Record<string, (a: NodeGroupSummary, b: NodeGroupSummary) => number>;

function testOf(filter: string): Test {
  const [, asked = "", value = ""] = /^([^=]*)=(.*)$/s.exec(filter)?.map((part) => part.trim()) ?? [];
  const [key = "", test] = Object.entries(FILTERS).find(([name]) => isSame(name, asked.replace(/[-_]/g, ""))) ?? [];
  if (!test || !value) {
    const keys = Object.keys(FILTERS).join(", ");
    throw new DaytwoError(`The filter "${filter}" is not understood. Write KEY=VALUE, with one of the keys ${keys}.`);
  }
  if (VALUES[key]?.every((known) => !isSame(known, value))) {
    throw new DaytwoError(`No group can have the ${key} "${value}". Give one of ${VALUES[key].join(", ")}.`);
  }
  return test(value);
}

export function summaryOf(group: Surveyed, nodes: readonly V1Node[] | undefined): NodeGroupSummary {
  const { name, status, instanceTypes, desiredSize, currentAmi, amiStatus, amiReason, amis } = group;
  return {
    name,
    status,
    instanceType: instanceTypes[0] ?? "Unknown",
    desiredSize,
    readyNodes: nodesOf(group, nodes ?? []).filter(isReady).length,
    readyKnown: !!nodes,
    currentAmi,
    amiStatus,
    amiReason,
    amis,
    kind: group.kind,
    instanceTypes,
    version: group.version,
    releaseVersion: group.releaseVersion,
  };
}

/** Checks the options at once, and gives what lists a cluster's groups by them. */
export function lister(options: ListOptions): (visit: Visit) => Promise<NodeGroupList> {
  const { filters = [], sort = "name", desc, checkReadiness } = options;
  const tests = filters.flatMap((filter) => filter.split(",")).map(testOf);
  if (!Object.hasOwn(ORDERS, sort)) throw new DaytwoError(`Sort by one of ${Object.keys(ORDERS).join(", ")}.`);
  return async ({ site, cluster, kube }) => {
    const gaps = new Gaps();
    const [{ groups }, nodes] = await Promise.all([
      survey(site, cluster, gaps),
      checkReadiness ? kube().then((client) => gaps.or(readNodes(client))) : undefined,
    ]);
    const nodegroups = groups
      .map((group) => summaryOf(group, nodes))
      .filter((group) => tests.every((test) => test(group)))
      .sort(ORDERS[sort]);
    if (desc) nodegroups.reverse();
    return { cluster, count: nodegroups.length, nodegroups, errors: gaps.errors };
  };
}
