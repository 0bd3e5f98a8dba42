import { customAmiOf } from "./ami.ts";
import { type Catalog, offerKey } from "./catalog.ts";
import type { DesiredNodeGroup } from "./desired.ts";
import type { LiveCluster, LiveManagedGroup, LiveNodeGroup } from "./live.ts";
import type { PlanOptions } from "./plan.ts";
import { securityGroupsAfter } from "./security-groups.ts";
import { isFloating, pinned } from "./versions.ts";

// Guesses at what a plan will do to a group, which serve only to read ahead. The operations decide.

interface Outlook {
  readonly live: LiveCluster;
  readonly options: PlanOptions;
  readonly path: readonly string[];
  readonly images: Catalog["images"];
}

const differs = <T>(wanted: T | undefined, present: T | undefined): boolean =>
  wanted !== undefined && wanted !== present;

export const isMidRoll = ({ mixed, status }: LiveManagedGroup): boolean => mixed || status === "UPDATING";

export function isLikelyToRoll(
  wanted: DesiredNodeGroup | undefined,
  present: LiveNodeGroup,
  { live, options, path, images }: Outlook,
): boolean {
  const follows = options.upgradeNodeGroups || (options.upgradeLatest && isFloating(wanted?.version));
  const minor = pinned(wanted?.version) ?? (follows ? path.at(-1) : undefined);
  if (present.version && differs(minor, present.version)) return true;
  if (differs(customAmiOf(wanted ?? {}), present.machine.ami)) return true;
  if (present.kind !== "managed") return false;
  const latest = options.upgradeLatest ? images.get(offerKey(present.amiType, present.version))?.release : undefined;
  return (
    isMidRoll(present) ||
    differs(isFloating(wanted?.releaseVersion) ? latest : wanted?.releaseVersion, present.releaseVersion) ||
    differs(wanted?.launchTemplate?.version, present.launchTemplate?.version) ||
    !!securityGroupsAfter(wanted?.securityGroups?.attachIDs, present, live)
  );
}

export function isResizedOrLabelled(wanted: DesiredNodeGroup | undefined, present: LiveNodeGroup): boolean {
  const isNew = ([key, value]: [string, string]): boolean =>
    present.kind === "managed" && present.labels[key] !== value;
  return differs(wanted?.desiredCapacity, present.desiredCapacity) || Object.entries(wanted?.labels ?? {}).some(isNew);
}
