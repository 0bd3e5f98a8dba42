import type { Aws } from "../aws/clients.ts";
import { templateVersion } from "../aws/launch-templates.ts";
import { listGroups } from "../aws/node-groups.ts";
import { failedStacks, orphanedTemplates } from "../aws/remains.ts";
import { nameOfScalingGroup, scalingGroupsOf } from "../aws/scaling-groups.ts";
import { type Catalog, upgradePath } from "../model/catalog.ts";
import { comingsAndGoings } from "../model/comings-and-goings.ts";
import type { DesiredCluster, DesiredNodeGroup } from "../model/desired.ts";
import { isLikelyToRoll, isMidRoll, isResizedOrLabelled } from "../model/likely-changes.ts";
import { type LiveCluster, type LiveNodeGroup, managedGroupsOf } from "../model/live.ts";
import type { PlanOptions } from "../model/plan.ts";
import { observeClusterVersions, observeOffers } from "./catalog.ts";
import { observeCloudFacts } from "./cloud-facts.ts";
import { authenticationModeOf, outlineCluster } from "./cluster.ts";
import { observeStackStatus } from "./evidence/evidence.ts";
import { observeRoll } from "./evidence/rolls.ts";
import type { FoundCluster } from "./find-cluster.ts";
import { observeBelongings, observeRemains } from "./leaving-groups.ts";
import { observeIdentities, observeMakings } from "./new-groups.ts";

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
  return Promise.allSettled([fromFile(planning), fromNames(planning), fromOutline(planning, live)]);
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

async function fromOutline(planning: Planning, whole: Promise<LiveCluster>): Promise<unknown> {
  const { aws, found, desired, options } = planning;
  const [outline, versions] = await Promise.all([
    outlineCluster(aws, found),
    observeClusterVersions(aws, desired, found.described.version, options),
  ]);
  const turnover = comingsAndGoings(desired, outline, options);
  const { live, going } = turnover;
  const path = upgradePath(desired, live, versions, options);
  const offers = observeOffers(aws, desired, turnover, options, path);
  // Only a roll to the latest release has to wait for the offers to be foreseen.
  const images = options.upgradeLatest ? offers.then((each) => each.images) : new Map();
  return Promise.allSettled([
    offers,
    observeBelongings(aws, live, going),
    options.prune && observeRemains(aws, desired, live),
    ...managedGroupsOf(live).map((group) => isMidRoll(group) && observeRoll(aws, live.identity.name, group.name)),
    Promise.all([whole, images]).then(([observed, known]) => fromCluster(planning, observed, path, known)),
  ]);
}

/** The past rolls and the stacks of the groups that are likely to roll, and EC2's room if any node is likely to change. */
function fromCluster(
  { aws, desired, options }: Planning,
  observed: LiveCluster,
  path: readonly string[],
  images: Catalog["images"],
): Promise<unknown> {
  const { live, coming, going } = comingsAndGoings(desired, observed, options);
  const entryOf = ({ name }: LiveNodeGroup): DesiredNodeGroup | undefined =>
    desired.nodeGroups.find((group) => group.name === name);
  const staying = live.nodeGroups.filter((group) => !going.includes(group));
  const rolling = staying.filter((group) => isLikelyToRoll(entryOf(group), group, { live, options, path, images }));
  const touchesNodes =
    path.length > 1 ||
    [coming, going, rolling].some((groups) => groups.length > 0) ||
    staying.some((group) => isResizedOrLabelled(entryOf(group), group));
  return Promise.allSettled([
    touchesNodes && observeCloudFacts(aws, observed, []),
    ...rolling.map(({ kind, name }) => kind === "managed" && observeRoll(aws, live.identity.name, name)),
    ...rolling.map(({ stack }) => stack && observeStackStatus(aws, stack)),
  ]);
}
