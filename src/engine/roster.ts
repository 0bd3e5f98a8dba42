import { DescribeRegionsCommand } from "@aws-sdk/client-ec2";
import { paginateListClusters } from "@aws-sdk/client-eks";
import { cancellableAws } from "../aws/guarded.ts";
import { collect } from "../aws/paging.ts";
import { profileNames } from "../aws/sign-in.ts";
import { DaytwoError, unlessExpected } from "../model/errors.ts";
import type { Selector } from "../model/pod.ts";
import type { Fleet, Whereabouts } from "./fleet.ts";

/** Which clusters are meant. By default, all that the settings' profile reaches in the settings' region. */
export interface Scope {
  readonly profiles?: readonly string[] | "all";
  readonly regions?: readonly string[] | "all";
  /** A part of their names. */
  readonly pattern?: string;
  /** Their cluster labels. */
  readonly selector?: Selector;
}

/** A cluster that a region lists or, with an `error` and no name, a region or an account that lists none. */
export interface Listed extends Whereabouts {
  readonly name: string;
  readonly error?: string;
}

/** Where to ask for the regions, if none is set. */
const HOME_REGION = "us-east-1";

async function orFailure(where: Whereabouts, listing: () => Promise<Listed[]>): Promise<Listed[]> {
  return listing().catch((error: unknown) => {
    unlessExpected(error);
    return [{ ...where, name: "", error: error.message }];
  });
}

/** By profile, region and name. The labels are not looked at. */
export async function listClusters(fleet: Fleet, scope: Scope, signal?: AbortSignal): Promise<Listed[]> {
  const known = scope.profiles && (await profileNames());
  const profiles = (scope.profiles === "all" ? known : scope.profiles) ?? [fleet.settings.profile];
  if (profiles.length === 0) throw new DaytwoError("There are no AWS profiles. Leave --all-profiles out.");

  const inRegion = (profile: string | undefined, asked: string | undefined): Promise<Listed[]> =>
    orFailure({ profile, region: asked }, async () => {
      const { eks, region } = cancellableAws(await fleet.connect({ profile, region: asked }), signal);
      return orFailure({ profile, region }, async () => {
        const names = await collect(paginateListClusters({ client: eks, pageSize: 100 }, {}), (page) => page.clusters);
        const wanted = names.filter((name) => name.toLowerCase().includes(scope.pattern?.toLowerCase() ?? ""));
        return wanted.sort().map((name) => ({ profile, region, name }));
      });
    });
  const inAccount = (profile: string | undefined): Promise<Listed[]> =>
    orFailure({ profile }, async () => {
      // The SDK would go on to the machine's own role, and show its clusters under this name.
      if (profile && known?.includes(profile) === false) {
        throw new DaytwoError(
          `There is no AWS profile ${profile}. Correct the name, or add it with \`aws configure\`.`,
        );
      }
      const regions = scope.regions === "all" ? await enabledRegions(fleet, profile, signal) : scope.regions;
      return (
        await Promise.all([...new Set(regions ?? [undefined])].map((region) => inRegion(profile, region)))
      ).flat();
    });
  return (await Promise.all([...new Set(profiles)].map(inAccount))).flat();
}

async function enabledRegions(fleet: Fleet, profile: string | undefined, signal?: AbortSignal): Promise<string[]> {
  const aws = await fleet.connect({ profile }).catch(() => fleet.connect({ profile, region: HOME_REGION }));
  const { Regions = [] } = await cancellableAws(aws, signal).ec2.send(new DescribeRegionsCommand({}));
  return Regions.flatMap(({ RegionName }) => RegionName ?? []).sort();
}
