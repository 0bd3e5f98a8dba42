import type { V1Node } from "@kubernetes/client-node";
import { type HeldPod, heldOn } from "../kube/held-pods.ts";
import { instanceIdOf } from "../model/instance-id.ts";
import { groupBy } from "../model/maps.ts";
import { theOne } from "./describe.ts";
import { readGroups } from "./groups.ts";
import { isReady, nodesOf, readNodes } from "./nodes.ts";
import { Gaps, type Visit } from "./site.ts";

/** Whoever watches a roll is better served by the instances alone than by a wait for a private endpoint. */
const PATIENCE_MS = 10_000;

/** One of a group's instances, and the node that it is. */
export interface Member {
  readonly instanceId: string;
  readonly zone: string;
  readonly launchedAt: string | null;
  readonly name: string | null;
  /** `unknown` if Kubernetes could not be read. */
  readonly state: "joining" | "ready" | "not-ready" | "cordoned" | "unknown";
  readonly held: readonly Omit<HeldPod, "node">[];
}

function stateOf(node: V1Node | undefined): Member["state"] {
  if (!node) return "joining";
  if (node.spec?.unschedulable) return "cordoned";
  return isReady(node) ? "ready" : "not-ready";
}

/** One that EC2 does not show yet is the youngest. */
const ageKey = ({ launchedAt, instanceId }: Member): string => `${launchedAt ?? "never"} ${instanceId}`;

export async function readMembers(visit: Visit, name: string): Promise<{ nodes: Member[]; errors?: string[] }> {
  const gaps = new Gaps();
  const reaching = visit.kube(PATIENCE_MS);
  const [{ groups }, all] = await Promise.all([
    readGroups(visit.site.aws, visit.cluster, gaps, [name]),
    reaching.then((kube) => gaps.or(readNodes(kube))),
  ]);
  const group = theOne(groups, gaps);
  // An empty list would say that every node has gone.
  if (!group.instances) gaps.assertNone();
  const own = nodesOf(group, all ?? []);
  const cordoned = own.filter(({ spec }) => spec?.unschedulable);
  const held = groupBy((await gaps.or(heldOn(await reaching, cordoned))) ?? [], ({ node }) => node);
  const byInstance = new Map(own.map((node) => [instanceIdOf(node.spec?.providerID), node]));
  const nodes = (group.instances ?? []).map(({ InstanceId = "", Placement, LaunchTime }): Member => {
    const node = byInstance.get(InstanceId);
    return {
      instanceId: InstanceId,
      zone: Placement?.AvailabilityZone ?? "",
      launchedAt: LaunchTime?.toISOString() ?? null,
      name: node?.metadata?.name ?? null,
      state: all ? stateOf(node) : "unknown",
      held: held.get(node?.metadata?.name ?? "") ?? [],
    };
  });
  return { nodes: nodes.sort((a, b) => (ageKey(a) < ageKey(b) ? -1 : 1)), errors: gaps.errors };
}
