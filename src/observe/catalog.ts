import { paginateDescribeAddonVersions, paginateDescribeClusterVersions } from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { upgradeInsights } from "../aws/insights.ts";
import { collect } from "../aws/paging.ts";
import { type Catalog, type Offer, offerKey, upgradePath } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { amiTypeOf, DEFAULT_FAMILY, minorOfRelease } from "../model/images.ts";
import { type LiveCluster, type LiveManagedGroup, managedGroupsOf } from "../model/live.ts";
import type { PlanOptions } from "../model/plan.ts";
import { isFloating, pinned } from "../model/versions.ts";
import { observeBelongings } from "./leaving-groups.ts";
import { observeReferences } from "./new-groups.ts";
import { observeImages } from "./releases.ts";
import { observeSelfManagedOffers } from "./self-managed-offers.ts";
import { observeTemplateFacts } from "./template-facts.ts";

/** Asks AWS what it offers, but only about what the file may change. */
export async function observeCatalog(
  aws: Aws,
  desired: DesiredCluster,
  live: LiveCluster,
  options: PlanOptions,
): Promise<Catalog> {
  const mayMove = (wanted: string | undefined, present: string | undefined): boolean =>
    isFloating(wanted) ? !!options.upgradeLatest : wanted !== undefined && wanted !== present;

  const existing = new Set(live.nodeGroups.map(({ name }) => name));
  const newGroups = desired.nodeGroups.filter(({ kind, name }) => kind === "managed" && !existing.has(name));
  const isPruned = ({ name }: LiveManagedGroup): boolean =>
    !!options.prune && !desired.nodeGroups.some((group) => group.name === name);
  const [clusterVersions, references, belongings] = await Promise.all([
    mayMove(desired.version, live.version) ? observeClusterVersions(aws) : [],
    observeReferences(aws, newGroups, desired.format),
    observeBelongings(aws, live.identity.name, managedGroupsOf(live).filter(isPruned)),
  ]);
  const path = upgradePath(desired, live, clusterVersions, options);
  const upgrading = path.length > 1;

  const addons = new Set([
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
  const families = new Set(newGroups.map(({ amiFamily }) => amiFamily ?? DEFAULT_FAMILY));
  const ofNew = [...families]
    .flatMap((family) => [...references.hardware.values()].flatMap((hardware) => amiTypeOf(family, hardware) ?? []))
    .flatMap((amiType) => path.map((minor) => [amiType, minor] as const));

  const [selfManaged, templateFacts, insights, images, addonVersions] = await Promise.all([
    observeSelfManagedOffers(aws, desired, live, options, path),
    observeTemplateFacts(aws, desired, live, upgrading || !!options.upgradeNodeGroups || !!options.upgradeLatest),
    upgrading ? upgradeInsights(aws, live.identity.name) : [],
    observeImages(aws, [...ofExisting, ...ofNew]),
    Promise.all([...addons].flatMap((name) => path.map((minor) => observeAddonVersions(aws, name, minor)))),
  ]);
  return {
    ...references,
    ...templateFacts,
    selfManaged,
    belongings,
    clusterVersions,
    insights,
    images,
    addonVersions: new Map(addonVersions),
  };
}

async function observeClusterVersions({ eks }: Aws): Promise<Offer[]> {
  const pages = paginateDescribeClusterVersions({ client: eks }, { includeAll: true });
  const versions = await collect(pages, (page) => page.clusterVersions);
  return versions.flatMap(({ clusterVersion: version, defaultVersion }) =>
    version ? [{ version, isDefault: defaultVersion ?? false }] : [],
  );
}

async function observeAddonVersions({ eks }: Aws, addonName: string, minor: string): Promise<[string, Offer[]]> {
  const pages = paginateDescribeAddonVersions({ client: eks }, { addonName, kubernetesVersion: minor });
  const versions = (await collect(pages, (page) => page.addons)).flatMap(({ addonVersions }) => addonVersions ?? []);
  const offers = versions.flatMap(({ addonVersion: version, compatibilities }) => {
    const fit = compatibilities?.find(({ clusterVersion }) => clusterVersion === minor);
    return version && fit ? [{ version, isDefault: fit.defaultVersion ?? false }] : [];
  });
  return [offerKey(addonName, minor), offers];
}
