import { paginateDescribeAddonVersions } from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { collect } from "../aws/paging.ts";

import { type Offer, offerKey } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import type { LiveCluster } from "../model/live.ts";
import { UPGRADED_TO_TAG } from "../model/records.ts";
import { minorOf, pinned } from "../model/versions.ts";

export async function observeAddonVersions({ eks }: Aws, addonName: string, minor: string): Promise<[string, Offer[]]> {
  const pages = paginateDescribeAddonVersions({ client: eks }, { addonName, kubernetesVersion: minor });
  const versions = (await collect(pages, (page) => page.addons)).flatMap(({ addonVersions }) => addonVersions ?? []);
  const offers = versions.flatMap(({ addonVersion: version, compatibilities }) => {
    const fit = compatibilities?.find(({ clusterVersion }) => clusterVersion === minor);
    return version && fit ? [{ version, isDefault: fit.defaultVersion ?? false }] : [];
  });
  return [offerKey(addonName, minor), offers];
}

/**
 * The add-ons with no pinned version that a hop of daytwo's has left incompatible: what an upgrade that stopped there has
 * still to do. Each ran on the minor before, so one that EKS has merely stopped offering is not among them.
 */
export async function observeLeftBehind(aws: Aws, desired: DesiredCluster, live: LiveCluster): Promise<string[]> {
  if (live.tags[UPGRADED_TO_TAG] !== live.version) return [];
  const unpinned = live.addons.filter(
    ({ name }) => !pinned(desired.addons.find((each) => each.name === name)?.version),
  );
  const found = unpinned.map(async ({ name, version }) => {
    const isOwn = (offer: Offer): boolean => offer.version === version;
    const [, now] = await observeAddonVersions(aws, name, live.version);
    if (now.length === 0 || now.some(isOwn)) return [];
    const [, before] = await observeAddonVersions(aws, name, `1.${minorOf(live.version) - 1}`);
    return before.some(isOwn) ? name : [];
  });
  return (await Promise.all(found)).flat();
}
