import type { Guard } from "../census/budgets.ts";
import type { Cluster } from "./cluster.ts";
import type { Tenant } from "./parts.ts";

/** A budget's `disruptionsAllowed`, once its controller has caught up. */
export const disruptionsAllowed = (cluster: Cluster, { kinds, expected, desired }: Guard): number =>
  expected > 0 ? Math.max(0, cluster.healthy(kinds) - desired) : 0;

export const guardsOn = ({ census }: Cluster, { kind }: Tenant): readonly Guard[] => census.guards.get(kind) ?? [];

/** The Eviction API's answer. */
export function mayEvict(cluster: Cluster, tenant: Tenant): boolean {
  const [guard, second] = guardsOn(cluster, tenant);
  if (!guard || !tenant.running || tenant.terminating) return true;
  if (second) return false;
  if (!tenant.ready) {
    const { alwaysAllowsUnhealthy, status } = guard.budget;
    // A controller that has given up leaves its last counts standing.
    const [healthy, desired] = guard.unscalable
      ? [status?.currentHealthy ?? 0, status?.desiredHealthy ?? 0]
      : [cluster.healthy(guard.kinds), guard.desired];
    if (alwaysAllowsUnhealthy || (desired > 0 && healthy >= desired)) return true;
  }
  return disruptionsAllowed(cluster, guard) > 0;
}
