import { removeOne, resize, terminate } from "../../autoscaling/capacity.ts";
import type { Cloud } from "../../cloud/cloud.ts";
import { hexId } from "../../cloud/ids.ts";
import type { Region } from "../../cloud/region.ts";
import type { Instance, TemplateVersion } from "../../ec2/records.ts";
import type { Node } from "../../kubernetes/schemas.ts";
import { list, pause, unlessGone, type Work } from "../../kubernetes/work.ts";
import { launchFrom } from "../node-groups/provision.ts";
import type { Cluster, Failure, NodeGroup, NodeImage } from "../records.ts";
import { drain } from "./drain.ts";
import { nodePath, syncNodes, untilNodesJoin } from "./registration.ts";

export interface Roll {
  readonly cloud: Cloud;
  readonly region: Region;
  readonly cluster: Cluster;
  readonly group: NodeGroup;
  readonly image: NodeImage;
  readonly force: boolean;
  readonly startedAt: Date;
}

export type RollFailure = Failure<"PodEvictionFailure" | "NodeCreationFailure">;

const MAX_UNAVAILABLE = 100;
/** EKS waits 15 minutes for a node, and an update here stands for about ten. */
const PATIENCE_IN_UPDATE_TIMES = 1.5;
/** Real controllers do not speed up with the update time. */
const LEAST_REAL_PATIENCE_MS = 15_000;

export const evictionFailure = ({ name }: NodeGroup, resourceIds: string[]): RollFailure => ({
  code: "PodEvictionFailure",
  message: `Reached max retries while trying to evict pods from nodes in node group ${name}`,
  resourceIds,
});

export const joinFailure = ({ name }: NodeGroup): RollFailure => ({
  code: "NodeCreationFailure",
  message: `New nodes are not joining node group ${name}`,
});

function launchFailure({ name, autoScalingGroup }: NodeGroup): RollFailure {
  const why = autoScalingGroup.launchFailure?.message ?? "One of its zones could take no new node.";
  return { code: "NodeCreationFailure", message: `Could not bring up the new nodes of node group ${name}. ${why}` };
}

/** Replaces a managed group's nodes. It takes the update time, and longer only if Kubernetes holds it up. */
export function* rollNodes(roll: Roll): Work<RollFailure | undefined> {
  const { cloud, region, cluster, group, image } = roll;
  const { autoScalingGroup: scaling } = group;
  const before = scaling.template;
  const cordoned: string[] = [];
  launchFrom(region, cluster, group, image, cloud.now());
  const rolledTo = scaling.template;
  const failure = yield* replaceAll(roll, [...scaling.instances], cordoned);
  if (failure) {
    scaling.template = before;
    for (const name of cordoned) yield* setCordon(name, false);
  }
  yield* scaleBack(roll, rolledTo);
  if (failure) return failure;
  yield* until(roll, 1);
  group.image = image;
  return undefined;
}

function until({ cloud, startedAt }: Roll, share: number): Work {
  return pause(startedAt.getTime() + Math.floor(share * cloud.updateTimeMs) - cloud.now().getTime());
}

function parallelism({ updateConfig }: NodeGroup, nodes: number): number {
  const { maxUnavailable = 1, maxUnavailablePercentage: percentage } = updateConfig;
  return Math.min(MAX_UNAVAILABLE, percentage ? Math.max(1, Math.floor((nodes * percentage) / 100)) : maxUnavailable);
}

function* replaceAll(roll: Roll, old: Instance[], cordoned: string[]): Work<RollFailure | undefined> {
  const { cloud, region, cluster, group, force } = roll;
  const { autoScalingGroup: scaling } = group;
  if (old.length === 0) return undefined;
  const atOnce = parallelism(group, old.length);
  const least = cluster.kubernetes.upstream ? LEAST_REAL_PATIENCE_MS : 0;
  const patienceMs = Math.max(least, cloud.updateTimeMs * PATIENCE_IN_UPDATE_TIMES);
  const namesOf = (some: Instance[]): string[] => some.flatMap(({ id }) => cluster.registrations.get(id)?.name ?? []);

  if (group.updateConfig.updateStrategy !== "MINIMAL") {
    const zones = new Set(scaling.subnets.map(({ zone }) => zone)).size;
    changeSurge(roll, Math.max(2 * zones, atOnce));
    const renewed = scaling.instances.filter((instance) => !old.includes(instance)).map(({ subnet }) => subnet.zone);
    if (old.some(({ subnet }) => !renewed.includes(subnet.zone))) return launchFailure(group);
  }
  if (!(yield* untilNodesJoin(region, cluster, patienceMs))) return joinFailure(group);
  const open = (yield* list<Node>("/api/v1/nodes")).filter(({ spec }) => !spec.unschedulable);
  cordoned.push(...namesOf(old).filter((name) => open.some(({ metadata }) => metadata.name === name)));
  for (const name of cordoned) yield* setCordon(name, true);

  // The order is as good as random, but the same on every run.
  const lot = ({ id }: Instance): string => hexId(8, id, scaling.template.number);
  old.sort((a, b) => lot(a).localeCompare(lot(b)));
  for (let done = 0; done < old.length; done += atOnce) {
    yield* until(roll, 0.2 + (0.6 * done) / old.length);
    const batch = old.slice(done, done + atOnce);
    const stuck = yield* drain(namesOf(batch), { patienceMs, force, now: () => cloud.now().getTime() });
    if (stuck.length > 0) return evictionFailure(group, stuck);
    for (const { id } of batch) terminate(region, scaling, id, false, cloud.now());
    if (scaling.instances.length < old.length && scaling.launchFailure) return launchFailure(group);
    if (!(yield* untilNodesJoin(region, cluster, patienceMs))) return joinFailure(group);
  }
  yield* until(roll, 0.8);
  return undefined;
}

function setCordon(name: string, on: boolean): Work {
  const labels = { "node.kubernetes.io/exclude-from-external-load-balancers": on ? "true" : null };
  const body = { metadata: { labels }, spec: { unschedulable: on || null } };
  return unlessGone({ method: "PATCH", path: nodePath(name), body });
}

function changeSurge({ cloud, region, group }: Roll, by: number): void {
  const { minSize, maxSize, desiredSize } = group.autoScalingGroup.sizes;
  const sizes = { minSize, maxSize: maxSize + by, desiredSize: Math.max(minSize, desiredSize + by) };
  group.surge += by;
  resize(region, group.autoScalingGroup, sizes, cloud.now());
}

/** Only new nodes go, so that a pod which made the roll fail survives it. */
function* scaleBack(roll: Roll, rolledTo: TemplateVersion): Work {
  const { cloud, region, cluster, group } = roll;
  const { autoScalingGroup: scaling } = group;
  while (group.surge > 0) {
    const fresh = scaling.instances.filter(({ launchedFrom }) => launchedFrom === rolledTo);
    if (scaling.sizes.desiredSize > scaling.sizes.minSize) removeOne(scaling, fresh, cloud.now());
    changeSurge(roll, -1);
    yield* syncNodes(region, cluster);
  }
}
