import type { DesiredCluster } from "../desired.ts";
import { digest } from "../digest.ts";
import type { LiveCluster } from "../live.ts";
import type { PlanOptions } from "../plan.ts";
import { type Blueprint, isBuiltIn, newestOf } from "./definition.ts";
import { ANYWHERE, isSamePlacement, type Placement } from "./placement.ts";
import { type BlueprintRecord, recordIn } from "./record.ts";

/** Where the files take the cluster's blueprint, going by its tags alone. */
export interface Course {
  readonly from: BlueprintRecord;
  readonly to: BlueprintRecord & { readonly placement: Placement };
  readonly definition?: Blueprint;
  /** Whether the name or the version changes. */
  readonly renamed: boolean;
  /** Whether the placement does. */
  readonly moved: boolean;
  /** `record` only writes tags. `sync` and `place` install the definition, or remove everything if there is none. */
  readonly action: "none" | "record" | "sync" | "place";
}

export function courseOf(desired: DesiredCluster, live: LiveCluster, { upgradeLatest }: PlanOptions): Course {
  const from = recordIn(live.tags);
  const { blueprint: name = from.name, blueprintVersion: asked, blueprints = [] } = desired;
  const candidates = blueprints.filter((blueprint) => blueprint.name === name);
  const pinned = asked === "latest" ? undefined : asked;
  const follows = asked === "latest" && upgradeLatest && candidates.length > 0;
  const stays = name === from.name && !follows;
  const version = pinned ?? (stays ? from.version : newestOf(candidates)?.version);
  // Rafay may have been asked for `latest`, or for no version, and then had the newest.
  const isVague = !version || version === "latest";
  const definition = isVague ? newestOf(candidates) : candidates.find((each) => each.version === version);

  const placement = (definition && desired.placement) ?? from.placement ?? ANYWHERE;
  const renamed = name !== from.name || version !== from.version;
  const moved = !!desired.placement && !(from.placement && isSamePlacement(desired.placement, from.placement));
  const to = {
    name,
    version: definition?.version ?? version,
    digest: definition && digest(definition.addons),
    placement,
  };
  const course = { from, to, definition, renamed, moved };

  if (definition) {
    const isAsked = desired.blueprint !== undefined || moved;
    const edited = isAsked && from.digest !== undefined && from.digest !== to.digest;
    return { ...course, action: renamed || edited ? "sync" : moved ? "place" : "none" };
  }
  if (!desired.blueprint || !isBuiltIn(desired.blueprint)) return { ...course, action: "none" };
  return { ...course, action: from.digest ? "sync" : renamed ? "record" : "none" };
}

export const reachesKubernetes = ({ action }: Course): boolean => action === "sync" || action === "place";
