import type { Aws } from "../aws/clients.ts";
import { templateVersion } from "../aws/launch-templates.ts";
import { listGroups } from "../aws/node-groups.ts";
import { failedStacks, orphanedTemplates } from "../aws/remains.ts";
import { scalingGroupsOf } from "../aws/scaling-groups.ts";
import { customAmiOf } from "../model/ami.ts";
import { type Catalog, offerKey, upgradePath } from "../model/catalog.ts";
import { comingsAndGoings } from "../model/comings-and-goings.ts";
import type { DesiredCluster, DesiredNodeGroup } from "../model/desired.ts";
import { type LiveCluster, type LiveManagedGroup, type LiveNodeGroup, managedGroupsOf } from "../model/live.ts";
import type { PlanOptions } from "../model/plan.ts";
import { securityGroupsAfter } from "../model/security-groups.ts";
import { isFloating, pinned } from "../model/versions.ts";
import { observeLeftBehind } from "./addon-versions.ts";
import { observeClusterVersions } from "./catalog.ts";
import { observeCloudFacts } from "./cloud-facts.ts";
import { authenticationModeOf, outlineCluster } from "./cluster.ts";
import { observeRoll } from "./evidence/rolls.ts";
import type { FoundCluster } from "./find-cluster.ts";
import { observeBelongings, observeRemains } from "./leaving-groups.ts";
import { observeIdentities, observeMakings } from "./new-groups.ts";
import { observeImages } from "./releases.ts";
import { nameOfScalingGroup } from "./self-managed-groups.ts";

// A plan reads the cluster, then what AWS offers, and then what its draft asks about. So that those round trips do not
// add up, the longer chains of calls are begun here, as soon as it is likely that they will be wanted. Nothing here
// decides anything: a wrong guess costs a call or a round trip, and an error is met again by whoever needs the answer.

interface Planning {
  /** Has to be `readingOnce`, which is how the answers reach the plan. */
  readonly aws: Aws;
  readonly found: FoundCluster;
  readonly desired: DesiredCluster;
  readonly options: PlanOptions;
}

/** Ends when its calls have, and never fails. */
export function readAhead(planning: Planning, live: Promise<LiveCluster>): Promise<unknown> {
  const outline = outlineCluster(planning.aws, planning.found);
  return Promise.allSettled([
    fromFile(planning),
    fromNames(planning),
    outline.then((cluster) => fromOutline(planning, cluster)),
    forDraft(planning, outline, live),
  ]);
}

function fromFile({ aws, found: { identity, described }, desired, options }: Planning): Promise<unknown> {
  const isLeftOut = (name: string): boolean => !desired.nodeGroups.some((group) => group.name === name);
  const named = desired.nodeGroups.map(({ launchTemplate }) => launchTemplate);
  return Promise.allSettled([
    observeClusterVersions(aws, desired, described.version, options),
    ...named.map((template) => template?.version && templateVersion(aws, template.id, template.version)),
    ...(options.prune ? [failedStacks, orphanedTemplates] : []).map((search) => search(aws, identity, isLeftOut)),
  ]);
}

async function fromNames({ aws, found: { identity, described }, desired }: Planning): Promise<unknown> {
  const [managed, scalingGroups] = await Promise.all([
    listGroups(aws, identity.name),
    scalingGroupsOf(aws, identity.name),
  ]);
  const taken = new Set([...managed, ...scalingGroups.map(nameOfScalingGroup)]);
  const coming = desired.nodeGroups.filter(({ name }) => !taken.has(name));
  return Promise.allSettled([
    observeMakings(aws, coming, desired.format),
    observeIdentities(aws, coming, { identity, authenticationMode: authenticationModeOf(described) }),
  ]);
}

function fromOutline({ aws, desired, options }: Planning, outline: LiveCluster): Promise<unknown> {
  const { live, coming, going } = comingsAndGoings(desired, outline, options);
  return Promise.allSettled([
    observeMakings(aws, coming, desired.format),
    observeBelongings(aws, live, going),
    options.prune && observeRemains(aws, desired, live),
    observeLeftBehind(aws, desired, live),
    ...managedGroupsOf(live).map((group) => isMidRoll(group) && observeRoll(aws, live.identity.name, group.name)),
  ]);
}

/** The past rolls of the groups that are likely to roll, and whether EC2 has room if any node is likely to change. */
async function forDraft(
  planning: Planning,
  outline: Promise<LiveCluster>,
  whole: Promise<LiveCluster>,
): Promise<unknown> {
  const { aws, found, desired, options } = planning;
  const [observed, versions, images] = await Promise.all([
    whole,
    observeClusterVersions(aws, desired, found.described.version, options),
    outline.then((cluster) => latestImages(planning, cluster)),
  ]);
  const { live, coming, going } = comingsAndGoings(desired, observed, options);
  const path = upgradePath(desired, live, versions, options);
  const goal = { live, version: path.at(-1), images, options };
  const staying = live.nodeGroups.filter((group) => !going.includes(group));
  const rolling = staying.filter((group) => isLikelyToRoll(entryOf(desired, group), group, goal));
  const touchesNodes =
    path.length > 1 ||
    [coming, going, rolling].some((groups) => groups.length > 0) ||
    staying.some((group) => isResizedOrLabelled(entryOf(desired, group), group));
  return Promise.allSettled([
    touchesNodes && observeCloudFacts(aws, observed, []),
    ...rolling.map(({ kind, name }) => kind === "managed" && observeRoll(aws, live.identity.name, name)),
  ]);
}

function latestImages({ aws, desired, options }: Planning, outline: LiveCluster): Promise<Catalog["images"]> {
  const floating = managedGroupsOf(outline).filter(
    (group) => options.upgradeLatest && isFloating(entryOf(desired, group)?.releaseVersion),
  );
  return observeImages(
    aws,
    floating.map(({ amiType, version }) => [amiType, version]),
  );
}

const entryOf = ({ nodeGroups }: DesiredCluster, { name }: LiveNodeGroup): DesiredNodeGroup | undefined =>
  nodeGroups.find((group) => group.name === name);

const differs = <T>(wanted: T | undefined, present: T | undefined): boolean =>
  wanted !== undefined && wanted !== present;

const isMidRoll = ({ mixed, status }: LiveManagedGroup): boolean => mixed || status === "UPDATING";

function isLikelyToRoll(
  wanted: DesiredNodeGroup | undefined,
  present: LiveNodeGroup,
  {
    live,
    version,
    images,
    options,
  }: { live: LiveCluster; version?: string; images: Catalog["images"]; options: PlanOptions },
): boolean {
  const follows = options.upgradeNodeGroups || (options.upgradeLatest && isFloating(wanted?.version));
  const minor = pinned(wanted?.version) ?? (follows ? version : undefined);
  if (differs(minor, present.version) || differs(customAmiOf(wanted ?? {}), present.machine.ami)) return true;
  if (present.kind !== "managed") return false;
  const latest = images.get(offerKey(present.amiType, present.version))?.release;
  return (
    isMidRoll(present) ||
    differs(isFloating(wanted?.releaseVersion) ? latest : wanted?.releaseVersion, present.releaseVersion) ||
    differs(wanted?.launchTemplate?.version, present.launchTemplate?.version) ||
    !!securityGroupsAfter(wanted?.securityGroups?.attachIDs, present, live)
  );
}

function isResizedOrLabelled(wanted: DesiredNodeGroup | undefined, present: LiveNodeGroup): boolean {
  return (
    differs(wanted?.desiredCapacity, present.desiredCapacity) ||
    Object.entries(wanted?.labels ?? {}).some(
      ([key, value]) => present.kind === "managed" && present.labels[key] !== value,
    )
  );
}
