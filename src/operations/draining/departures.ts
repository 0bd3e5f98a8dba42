import type { DesiredNodeGroup, NodeGroupKind } from "../../model/desired.ts";
import type { LiveNodeGroup } from "../../model/live.ts";
import { groupsToCreate } from "../../model/new-groups.ts";
import { BRIDGE_TAG } from "../../model/ownership.ts";
import type { PlanOptions } from "../../model/plan.ts";
import { whyNotPruned } from "../../model/pruning.ts";
import type { Situation } from "../framework/operation.ts";
import { autoscalerOwnsSize } from "../group-rules.ts";
import type { DrainSettings } from "./empty-nodes.ts";

// Which nodes a plan gives up, and when. The drain, and the step that then removes the nodes, both go by this.

/** As long as EKS waits for one node. */
const DRAIN_TIMEOUT_MS = 15 * 60_000;

export const drainSettingsOf = ({ forceEviction, drainTimeout }: PlanOptions): DrainSettings => ({
  force: !!forceEviction,
  timeoutMs: drainTimeout ?? DRAIN_TIMEOUT_MS,
});

/** The groups of one kind, managed unless it is given, that `--prune` deletes. */
export function prunedGroups<Kind extends NodeGroupKind = "managed">(
  { desired, live, options, replaced }: Situation,
  kind?: Kind,
): Extract<LiveNodeGroup, { kind: Kind }>[] {
  const isWanted = ({ name, tags }: LiveNodeGroup): boolean =>
    BRIDGE_TAG in tags || replaced.has(name) || desired.nodeGroups.some((group) => group.name === name);
  const isOfKind = (group: LiveNodeGroup): group is Extract<LiveNodeGroup, { kind: Kind }> =>
    group.kind === (kind ?? "managed");
  return options.prune
    ? live.nodeGroups.filter(isOfKind).filter((group) => !isWanted(group) && !whyNotPruned(group, live))
    : [];
}

/** Nodes go before any upgrade, which then has fewer to roll, unless their pods may need a group that is yet to come. */
export function departureStage({ desired, live, finalVersion }: Situation): string {
  const creates = groupsToCreate(desired, live).length > 0;
  return creates ? finalVersion : live.version;
}

/** `asked` is the file's own size, unless an autoscaler owns that. */
export function sizeOf(
  wanted: DesiredNodeGroup,
  present: LiveNodeGroup,
  situation: Situation,
): { minSize: number; maxSize: number; asked?: number; goal: number } {
  const { minSize = present.minSize, maxSize = present.maxSize } = wanted;
  const asked = autoscalerOwnsSize(wanted, present, situation) ? undefined : wanted.desiredCapacity;
  return { minSize, maxSize, asked, goal: asked ?? Math.max(Math.min(present.desiredCapacity, maxSize), minSize) };
}
