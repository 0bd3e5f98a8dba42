import type { DesiredCluster, DesiredNodeGroup } from "./desired.ts";
import type { LiveCluster, LiveNodeGroup } from "./live.ts";
import { groupsToCreate, wrecksInTheWay } from "./new-groups.ts";
import type { PlanOptions } from "./plan.ts";
import { whyNotPruned } from "./pruning.ts";
import { type Replacement, replacementsOf } from "./replacement.ts";

/** The groups that a plan may make or delete. One that is replaced is among both. */
export interface ComingsAndGoings {
  /** The cluster, cleared of the wrecks that are in the way. */
  readonly live: LiveCluster;
  readonly replacements: readonly Replacement[];
  readonly coming: readonly DesiredNodeGroup[];
  readonly going: readonly LiveNodeGroup[];
}

export function comingsAndGoings(
  desired: DesiredCluster,
  observed: LiveCluster,
  options: PlanOptions,
): ComingsAndGoings {
  const { wrecks, cleared: live } = wrecksInTheWay(desired, observed);
  const replacements = replacementsOf(desired, live, options).filter(
    ({ bridge, done }) => !done && (bridge || options.allowReplace),
  );
  const successors = replacements.map(({ wanted }) => wanted);
  const isPruned = (group: LiveNodeGroup): boolean =>
    !!options.prune && !desired.nodeGroups.some(({ name }) => name === group.name) && !whyNotPruned(group, live);
  return {
    live,
    replacements,
    coming: [
      ...groupsToCreate(desired, live).filter((group) => !successors.some(({ name }) => name === group.name)),
      ...successors,
    ],
    going: [
      ...live.nodeGroups.filter(isPruned),
      ...replacements.flatMap(({ old }) => old ?? []),
      ...wrecks.map(([, wreck]) => wreck),
    ],
  };
}
