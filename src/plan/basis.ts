import { digest } from "../model/digest.ts";
import type { LiveCluster } from "../model/live.ts";
import type { Plan } from "../model/plan.ts";

/**
 * What a plan rests on. Left out is what moves by itself and changes no step: passing states, the VPC's other
 * resources, and the sizes of groups that the plan does not set. A step that sets one reads it again when it runs.
 */
export function basisOf(live: LiveCluster): Plan["basis"] {
  const { nodeGroups, addons, ...cluster } = live;
  const passing = { status: undefined, healthIssues: undefined, desiredCapacity: undefined, instances: undefined };
  return Object.fromEntries([
    ["the cluster", digest({ ...cluster, ...passing, vpcSubnets: undefined, vpcSecurityGroupIds: undefined })],
    ...nodeGroups.map((group) => [`the node group ${group.name}`, digest({ ...group, ...passing })]),
    ...addons.map((addon) => [`the add-on ${addon.name}`, digest({ ...addon, ...passing })]),
  ]);
}

/** What has changed, come or gone since a plan was made. */
export function movedSince(plan: Pick<Plan, "basis">, live: LiveCluster): string[] {
  const now = basisOf(live);
  return Object.keys({ ...plan.basis, ...now }).filter((part) => plan.basis[part] !== now[part]);
}
