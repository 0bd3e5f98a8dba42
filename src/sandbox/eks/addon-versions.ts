import { z } from "zod";
import { schemaOfAddon } from "../catalog/addon-schemas.ts";
import type { AddonCatalog } from "../catalog/addons.ts";
import { versionOf } from "../catalog/kubernetes-versions.ts";
import { hexId } from "../cloud/ids.ts";
import { type Routes, repeated, route } from "../wire/rest-json.ts";
import { invalidParameter } from "./errors.ts";
import { pageOf, paging } from "./requests.ts";

function describeVersions(catalog: AddonCatalog, name: string, minors: readonly number[]): object[] {
  const offers = minors.map((minor) => ({
    clusterVersion: versionOf(minor),
    versions: catalog.versions(name, minor),
    byDefault: catalog.defaultVersion(name, minor),
  }));
  // EKS promises no order, so give none that a client could come to rely on.
  const shuffled = [...new Set(offers.flatMap(({ versions }) => versions))]
    .map((addonVersion) => ({ addonVersion, lot: hexId(8, addonVersion) }))
    .sort((a, b) => a.lot.localeCompare(b.lot));
  return shuffled.map(({ addonVersion }) => ({
    addonVersion,
    architecture: ["amd64", "arm64"],
    computeTypes: ["ec2"],
    requiresConfiguration: false,
    compatibilities: offers
      .filter(({ versions }) => versions.includes(addonVersion))
      .map(({ clusterVersion, byDefault }) => ({
        clusterVersion,
        platformVersions: ["*"],
        defaultVersion: addonVersion === byDefault,
      })),
  }));
}

export const addonVersionRoutes: Routes = {
  DescribeAddonConfiguration: route(
    "GET /addons/configuration-schemas",
    z.strictObject({ addonName: z.string(), addonVersion: z.string() }),
    ({ addonName, addonVersion }, { cloud }) => {
      if (!cloud.addonCatalog.listings.get(addonName)?.releases.some(([version]) => version === addonVersion)) {
        throw invalidParameter("Addon version specified is not supported");
      }
      const schema = z.toJSONSchema(schemaOfAddon(addonName), { target: "draft-7" });
      return { addonName, addonVersion, configurationSchema: JSON.stringify(schema) };
    },
  ),

  DescribeAddonVersions: route(
    "GET /addons/supported-versions",
    z.strictObject({
      ...paging,
      addonName: z.string().optional(),
      kubernetesVersion: z.string().optional(),
      types: repeated.optional(),
      owners: repeated.optional(),
      publishers: repeated.optional(),
    }),
    (input, { cloud: { addonCatalog }, page }) => {
      const { kubernetesVersion, types, owners, publishers } = input;
      const found = [...addonCatalog.listings]
        .filter(([addonName]) => addonName === (input.addonName ?? addonName))
        .map(([addonName, { type, owner = "aws" }]) => ({
          addonName,
          type,
          owner,
          publisher: "eks",
          minors: addonCatalog
            .minors(addonName)
            .filter((m) => !kubernetesVersion || versionOf(m) === kubernetesVersion),
        }))
        .filter(({ minors }) => minors.length > 0)
        .filter(({ type }) => types?.includes(type) ?? true)
        .filter(({ owner }) => owners?.includes(owner) ?? true)
        .filter(({ publisher }) => publishers?.includes(publisher) ?? true);
      const [listings, nextToken] = page(found, pageOf(input));
      const addons = listings.map(({ minors, ...listing }) => ({
        ...listing,
        addonVersions: describeVersions(addonCatalog, listing.addonName, minors),
      }));
      return { addons, nextToken };
    },
  ),
};
