import { paginateDescribeClusterVersions } from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { upgradeInsights } from "../aws/insights.ts";
import { collect } from "../aws/paging.ts";
import { type Catalog, type Offer, upgradePath } from "../model/catalog.ts";
import { type ComingsAndGoings, comingsAndGoings } from "../model/comings-and-goings.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { minorOfRelease } from "../model/images.ts";
import { type LiveCluster, managedGroupsOf } from "../model/live.ts";
import { isUnfinished } from "../model/new-groups.ts";
import type { PlanOptions } from "../model/plan.ts";
import { isFloating, pinned } from "../model/versions.ts";
import { observeAddonVersions, observeLeftBehind } from "./addon-versions.ts";
import { observeInheritances } from "./inheritance.ts";
import { observeBelongings, observeRemains } from "./leaving-groups.ts";
import { imagesForNew, observeIdentities, observeMakings } from "./new-groups.ts";
import { observeImageIds, observeImages } from "./releases.ts";
import { observeSelfManagedOffers } from "./self-managed-offers.ts";
import { observeTemplateFacts } from "./template-facts.ts";

const mayMove = (wanted: string | undefined, present: string | undefined, options: PlanOptions): boolean =>
  isFloating(wanted) ? !!options.upgradeLatest : wanted !== undefined && wanted !== present;

/** Asks AWS what it offers, but only about what the file may change. */
export async function observeCatalog(
  aws: Aws,
  desired: DesiredCluster,
  observed: LiveCluster,
  options: PlanOptions,
): Promise<Catalog> {
  const turnover = comingsAndGoings(desired, observed, options);
  const { live, replacements, coming, going } = turnover;
  const clusterVersions = await observeClusterVersions(aws, desired, live.version, options);
  const path = upgradePath(desired, live, clusterVersions, options);
  const anyMayMove = path.length > 1 || !!options.upgradeNodeGroups || !!options.upgradeLatest;
  const settled = { ...live, nodeGroups: live.nodeGroups.filter((group) => !isUnfinished(group)) };
  const [offers, templateFacts, selfManaged, identities, belongings, remains, inheritances] = await Promise.all([
    observeOffers(aws, desired, turnover, options, path),
    observeTemplateFacts(aws, desired, settled, anyMayMove),
    observeSelfManagedOffers(aws, desired, live, options, path),
    observeIdentities(aws, coming, live),
    observeBelongings(aws, live, going),
    options.prune ? observeRemains(aws, desired, live) : { found: [], unread: [] },
    observeInheritances(aws, live.identity.name, replacements),
  ]);
  return {
    ...offers,
    ...templateFacts,
    ...identities,
    clusterVersions,
    selfManaged,
    belongings,
    remains,
    inheritances,
  };
}

type Offers = "hardware" | "templates" | "newImageIds" | "insights" | "images" | "addonVersions" | "leftBehind";

/** The part that needs no group's launch template or image, and so can be read from an outline of the cluster. */
export async function observeOffers(
  aws: Aws,
  desired: DesiredCluster,
  { live, coming }: ComingsAndGoings,
  options: PlanOptions,
  path: readonly string[],
): Promise<Pick<Catalog, Offers>> {
  const [makings, leftBehind] = await Promise.all([
    observeMakings(aws, coming, desired.format),
    observeLeftBehind(aws, desired, live),
  ]);
  const upgrading = path.length > 1;

  const addons = new Set([
    ...leftBehind,
    ...(upgrading ? live.addons : []).map(({ name }) => name),
    ...desired.addons
      .filter(({ name, version }) => {
        const present = live.addons.find((addon) => addon.name === name);
        return !present || present.status === "CREATE_FAILED" || mayMove(version, present.version, options);
      })
      .map(({ name }) => name),
  ]);

  const ofExisting = managedGroupsOf(live).flatMap(({ name, amiType, version, releaseVersion }) => {
    const wanted = desired.nodeGroups.find((group) => group.name === name);
    const own = pinned(wanted?.version) ?? minorOfRelease(wanted?.releaseVersion, amiType) ?? version;
    const mayRoll = upgrading || options.upgradeNodeGroups || options.upgradeLatest;
    if (!mayRoll && own === version && !mayMove(wanted?.releaseVersion, releaseVersion, options)) return [];
    return [version, own, ...path].map((minor) => [amiType, minor] as const);
  });
  const ofNew = imagesForNew(coming, "managed", makings.hardware, path);

  const [newImageIds, insights, images, addonVersions] = await Promise.all([
    observeImageIds(aws, imagesForNew(coming, "self-managed", makings.hardware, path)),
    upgrading ? upgradeInsights(aws, live.identity.name) : [],
    observeImages(aws, [...ofExisting, ...ofNew]),
    Promise.all([...addons].flatMap((name) => path.map((minor) => observeAddonVersions(aws, name, minor)))),
  ]);
  return { ...makings, newImageIds, insights, images, addonVersions: new Map(addonVersions), leftBehind };
}

/** None, unless the file may move the control plane from its `present` version. */
export async function observeClusterVersions(
  { eks }: Aws,
  desired: DesiredCluster,
  present: string | undefined,
  options: PlanOptions,
): Promise<Offer[]> {
  if (!mayMove(desired.version, present, options)) return [];
  const pages = paginateDescribeClusterVersions({ client: eks }, { includeAll: true });
  const versions = await collect(pages, (page) => page.clusterVersions);
  return versions.flatMap(({ clusterVersion: version, defaultVersion }) =>
    version ? [{ version, isDefault: defaultVersion ?? false }] : [],
  );
}
