import { DescribeAddonCommand, paginateListAddons } from "@aws-sdk/client-eks";
import { collect } from "../aws/paging.ts";
import { describeIssue } from "../aws/shapes.ts";
import { newest, type Offer, offerKey } from "../model/catalog.ts";
import { unlessMissing } from "../model/trouble.ts";
import { compareVersions } from "../model/versions.ts";
import { observeAddonVersions } from "../observe/addon-versions.ts";
import type { Gaps, Site } from "./site.ts";

export interface AddonStanding {
  readonly name: string;
  /** Each is empty if it could not be read. `latest` is the newest for the cluster's present version. */
  readonly installed: string;
  readonly latest: string;
  readonly behind: boolean;
  readonly healthIssues: readonly string[];
}

export async function offersOf(site: Site, name: string, minor: string): Promise<Offer[]> {
  const key = offerKey(name, minor);
  const found = await site.shared(
    "add-on",
    [key],
    async (aws) => new Map([await observeAddonVersions(aws, name, minor)]),
  );
  return found.get(key) ?? [];
}

export async function readAddons(site: Site, clusterName: string, minor: string, gaps: Gaps): Promise<AddonStanding[]> {
  const { eks } = site.aws;
  const names = await gaps.or(collect(paginateListAddons({ client: eks }, { clusterName }), (page) => page.addons));
  const standings = (names ?? []).sort().map(async (name): Promise<AddonStanding> => {
    const [reply, offers = []] = await Promise.all([
      gaps.or(unlessMissing(eks.send(new DescribeAddonCommand({ clusterName, addonName: name })))),
      gaps.or(offersOf(site, name, minor)),
    ]);
    const [installed, latest] = [reply?.addon?.addonVersion ?? "", newest(offers) ?? ""];
    const behind = !!installed && compareVersions(installed, latest) < 0;
    return { name, installed, latest, behind, healthIssues: reply?.addon?.health?.issues?.map(describeIssue) ?? [] };
  });
  return Promise.all(standings);
}
