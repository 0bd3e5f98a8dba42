import { isDeepStrictEqual } from "node:util";
import type { Cloud } from "../../cloud/cloud.ts";
import type { Region } from "../../cloud/region.ts";
import { bodyOf } from "../../kubernetes/api.ts";
import type { Node, NodeTaint } from "../../kubernetes/schemas.ts";
import { list, pause, perform, unlessGone, type Work } from "../../kubernetes/work.ts";
import type { Cluster, Registration } from "../records.ts";
import { canBootstrap, membersOf } from "./membership.ts";
import { writeMappings } from "./node-access.ts";
import { type Membership, nodeObject, privateDnsName } from "./node-object.ts";

const POLL_MS = 50;

export const nodePath = (name: string): string => `/api/v1/nodes/${name}`;

/** Makes the cluster's Nodes match its instances. A Node that someone else deleted is not registered again. */
export function* syncNodes(region: Region, cluster: Cluster): Work {
  while (cluster.syncingNodes) yield* pause(POLL_MS);
  cluster.syncingNodes = true;
  try {
    const { registrations } = cluster;
    yield* writeMappings(cluster);
    const members = yield* membersOf(region, cluster);
    const names = new Set([...registrations.values()].map(({ name }) => name));
    for (const [instance, membership] of members) {
      const known = registrations.get(instance.id);
      const byAddress = privateDnsName(region, `ip-${instance.privateIp.replaceAll(".", "-")}`);
      const name = known?.name ?? (names.has(byAddress) ? privateDnsName(region, instance.id) : byAddress);
      if (known) yield* restyle(known, membership);
      else
        bodyOf(yield { method: "POST", path: "/api/v1/nodes", body: nodeObject(region, instance, name, membership) });
      registrations.set(instance.id, { name, labels: membership.labels, taints: membership.taints });
      names.add(name);
    }
    const running = new Set(members.map(([{ id }]) => id));
    for (const [id, { name }] of registrations) {
      if (running.has(id)) continue;
      yield* unlessGone({ method: "DELETE", path: nodePath(name) });
      registrations.delete(id);
    }
  } finally {
    cluster.syncingNodes = false;
  }
}

/** Changes only what the group has changed, and leaves other labels and taints alone. */
function* restyle(old: Registration, { labels, taints }: Membership): Work {
  if (isDeepStrictEqual([old.labels, old.taints], [labels, taints])) return;
  const path = nodePath(old.name);
  const dropped = Object.fromEntries(Object.keys(old.labels).map((key) => [key, null]));
  const isOurs = ({ key, effect }: NodeTaint): boolean =>
    [...old.taints, ...taints].some((taint) => taint.key === key && taint.effect === effect);
  for (let reply = yield { method: "GET", path }; reply.status !== 404; reply = yield { method: "GET", path }) {
    const { metadata, spec } = bodyOf<Node>(reply);
    const body = {
      metadata: { resourceVersion: metadata.resourceVersion, labels: { ...dropped, ...labels } },
      spec: { taints: [...(spec.taints ?? []).filter((taint) => !isOurs(taint)), ...taints] },
    };
    const patched = yield { method: "PATCH", path, body };
    if (patched.status !== 409 && patched.status !== 404) return void bodyOf(patched);
  }
}

/** Runs on the sandbox's own time. */
export function performInCluster(cloud: Cloud, cluster: Cluster, work: Work): Promise<void> {
  return perform(work, cluster.kubernetes, (ms, resume) => cloud.timeline.after(ms, resume));
}

/** In memory it is done on return. What fails is tried again the next time. */
export function keepNodesInStep(cloud: Cloud, region: Region, cluster: Cluster): void {
  if (!cluster.syncingNodes) performInCluster(cloud, cluster, syncNodes(region, cluster)).catch(() => undefined);
}

/** Whether every instance became a Node that takes pods within the time. */
export function* untilNodesJoin(region: Region, cluster: Cluster, timeoutMs: number): Work<boolean> {
  yield* syncNodes(region, cluster);
  const images = [...cluster.nodeGroups.values()].flatMap(({ joined, autoScalingGroup, imageHistory }) =>
    joined ? autoScalingGroup.instances.flatMap(({ launchedFrom }) => imageHistory.get(launchedFrom) ?? []) : [],
  );
  if (!images.every((image) => canBootstrap(region, cluster, image))) return false;
  const isJoining = ({ spec, status }: Node): boolean =>
    (status.conditions ?? []).some(({ reason }) => reason === "KubeletReady") &&
    (spec.taints ?? []).some(({ key }) => key === "node.kubernetes.io/not-ready");
  for (let waited = 0; (yield* list<Node>("/api/v1/nodes")).some(isJoining); waited += POLL_MS) {
    if (waited >= timeoutMs) return false;
    yield* pause(POLL_MS);
  }
  return true;
}
