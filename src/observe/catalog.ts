import { paginateDescribeClusterVersions } from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { upgradeInsights } from "../aws/insights.ts";
import { collect } from "../aws/paging.ts";
import { type Catalog, type Offer, upgradePath } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { minorOfRelease } from "../model/images.ts";
import { type LiveCluster, type LiveNodeGroup, managedGroupsOf } from "../model/live.ts";
import { groupsToCreate, isUnfinished, wrecksInTheWay } from "../model/new-groups.ts";
import type { PlanOptions } from "../model/plan.ts";
import { whyNotPruned } from "../model/pruning.ts";
import { replacementsOf } from "../model/replacement.ts";
import { isFloating, pinned } from "../model/versions.ts";
import { observeAddonVersions, observeLeftBehind } from "./addon-versions.ts";
import { observeInheritances } from "./inheritance.ts";
import { observeBelongings, observeRemains } from "./leaving-groups.ts";
import { imagesForNew, observeReferences } from "./new-groups.ts";
import { observeImageIds, observeImages } from "./releases.ts";
import { observeSelfManagedOffers } from "./self-managed-offers.ts";
import { observeTemplateFacts } from "./template-facts.ts";

/** Asks AWS what it offers, but only about what the file may change. */
export async function observeCatalog(
  aws: Aws,
  desired: DesiredCluster,
  observed: LiveCluster,
  options: PlanOptions,
): Promise<Catalog> {
  const { wrecks, cleared: live } = wrecksInTheWay(desired, observed);
  const mayMove = (wanted: string | undefined, present: string | undefined): boolean =>
    isFloating(wanted) ? !!options.upgradeLatest : wanted !== undefined && wanted !== present;

  const replacements = replacementsOf(desired, live, options).filter(
    ({ bridge, done }) => !done && (bridge || options.allowReplace),
  );
  const successors = replacements.map(({ wanted }) => wanted);
  const newGroups = [
    ...groupsToCreate(desired, live).filter((group) => !successors.some(({ name }) => name === group.name)),
    ...successors,
  ];
  const isPruned = (group: LiveNodeGroup): boolean =>
    !!options.prune && !desired.nodeGroups.some(({ name }) => name === group.name) && !whyNotPruned(group, live);
  const [clusterVersions, references, belongings, remains, inheritances, leftBehind] = await Promise.all([
    mayMove(desired.version, live.version) ? observeClusterVersions(aws) : [],
    observeReferences(aws, newGroups, desired.format, live),
    observeBelongings(aws, live, [
      ...live.nodeGroups.filter(isPruned),
      ...replacements.flatMap(({ old }) => old ?? []),
      ...wrecks.map(([, wreck]) => wreck),
    ]),
    options.prune ? observeRemains(aws, desired, live) : { found: [], unread: [] },
    observeInheritances(aws, live.identity.name, replacements),
    observeLeftBehind(aws, desired, live),
  ]);
  const path = upgradePath(desired, live, clusterVersions, options);
  const upgrading = path.length > 1;

  const addons = new Set([
    ...leftBehind,
    ...(upgrading ? live.addons : []).map(({ name }) => name),
    ...desired.addons
      .filter(({ name, version }) => {
        const present = live.addons.find((addon) => addon.name === name);
        return !present || present.status === "CREATE_FAILED" || mayMove(version, present.version);
      })
      .map(({ name }) => name),
  ]);

  const ofExisting = managedGroupsOf(live).flatMap(({ name, amiType, version, releaseVersion }) => {
    const wanted = desired.nodeGroups.find((group) => group.name === name);
    const own = pinned(wanted?.version) ?? minorOfRelease(wanted?.releaseVersion, amiType) ?? version;
    const mayRoll = upgrading || options.upgradeNodeGroups || options.upgradeLatest;
    if (!mayRoll && own === version && !mayMove(wanted?.releaseVersion, releaseVersion)) return [];
    return [version, own, ...path].map((minor) => [amiType, minor] as const);
  });
  const ofNew = imagesForNew(newGroups, "managed", references.hardware, path);
  const settled = { ...live, nodeGroups: live.nodeGroups.filter((group) => !isUnfinished(group)) };

  const [selfManaged, newImageIds, templateFacts, insights, images, addonVersions] = await Promise.all([
    observeSelfManagedOffers(aws, desired, live, options, path),
    observeImageIds(aws, imagesForNew(newGroups, "self-managed", references.hardware, path)),
    observeTemplateFacts(aws, desired, settled, upgrading || !!options.upgradeNodeGroups || !!options.upgradeLatest),
    upgrading ? upgradeInsights(aws, live.identity.name) : [],
    observeImages(aws, [...ofExisting, ...ofNew]),
    Promise.all([...addons].flatMap((name) => path.map((minor) => observeAddonVersions(aws, name, minor)))),
  ]);
  return {
    ...references,
    ...templateFacts,
    selfManaged,
    newImageIds,
    belongings,
    remains,
    inheritances,
    clusterVersions,
    insights,
    images,
    addonVersions: new Map(addonVersions),
    leftBehind,
  };
}

async function observeClusterVersions({ eks }: Aws): Promise<Offer[]> {
  const pages = paginateDescribeClusterVersions({ client: eks }, { includeAll: true });
  const versions = await collect(pages, (page) => page.clusterVersions);
  return versions.flatMap(({ clusterVersion: version, defaultVersion }) =>
    version ? [{ version, isDefault: defaultVersion ?? false }] : [],
  );
}
