import type { Instance } from "@aws-sdk/client-ec2";
import { type Ami, windowsReleaseInName } from "../model/ami.ts";
import { CUSTOM_AMI } from "../model/images.ts";
import { compareVersions } from "../model/versions.ts";
import { observeAmis } from "../observe/amis.ts";
import { newestImageParameters, observeParameters } from "../observe/releases.ts";
import { type AmiVerdict, amiVerdictOf, imageIdsOf, type Lineage, lineageOf, type Newest } from "./ami-status.ts";
import { type Group, readGroups } from "./groups.ts";
import type { Gaps, Site } from "./site.ts";

export type Surveyed = Group & AmiVerdict & { readonly newest?: Newest };

export interface Survey {
  readonly groups: readonly Surveyed[];
  /** All that are tagged as the cluster's, in a group or not. */
  readonly instances?: readonly Instance[];
}

export const imagesOf = (site: Site, ids: readonly string[]): Promise<Map<string, Ami | undefined>> =>
  site.shared("image", ids, observeAmis);

/** A cluster's groups, each with how its images stand. It is three round trips deep, or four. */
export async function survey(site: Site, cluster: string, gaps: Gaps, named?: readonly string[]): Promise<Survey> {
  const { groups, instances } = await readGroups(site.aws, cluster, gaps, named);
  return { groups: await withImages(site, groups, gaps), instances };
}

/** Such a group is as old as its oldest image. EKS does not look into a custom one, so its word may be too new. */
const goesByImage = ({ kind, amiType }: Group): boolean => kind === "self-managed" || amiType === CUSTOM_AMI;

export async function withImages(site: Site, groups: readonly Group[], gaps: Gaps): Promise<Surveyed[]> {
  const images = await gaps.or(imagesOf(site, groups.filter(goesByImage).flatMap(imageIdsOf)));
  const newestOf = await gaps.or(
    newestImages(
      site,
      groups.map((group) => lineageOf(group, images)),
      gaps,
    ),
  );

  return groups.map((group): Surveyed => {
    const lineage = lineageOf(group, images);
    const newest = newestOf?.(lineage);
    const minors = goesByImage(group) ? imageIdsOf(group).flatMap((id) => images?.get(id)?.version ?? []) : [];
    return {
      ...group,
      amiType: lineage.amiType,
      version: minors.sort(compareVersions)[0] ?? group.version,
      newest: newest === "none" ? undefined : newest,
      ...amiVerdictOf(group, lineage, newest),
    };
  });
}

export async function newestImages(
  site: Site,
  lineages: readonly Lineage[],
  gaps: Gaps,
): Promise<(lineage: Lineage) => Newest | "none"> {
  const namesOf = ({ amiType = "", version = "" }: Lineage): string[] =>
    version ? newestImageParameters(amiType, version) : [];
  const values = await site.shared("parameter", lineages.flatMap(namesOf), observeParameters);
  const publishedFor = (lineage: Lineage): Partial<Newest> => {
    const [first, release] = namesOf(lineage).map((name) => values.get(name));
    if (!first?.startsWith("{")) return { id: first, release };
    const { image_id, release_version } = JSON.parse(first);
    return { id: image_id, release: release_version };
  };
  // For Windows, only the image's name tells its release.
  const windows = lineages.filter(({ amiType, release }) => release && amiType?.startsWith("WINDOWS_"));
  const images = await gaps.or(
    imagesOf(
      site,
      windows.flatMap((lineage) => publishedFor(lineage).id ?? []),
    ),
  );
  return (lineage) => {
    const { id, release } = publishedFor(lineage);
    return id ? { id, release: release ?? windowsReleaseInName(images?.get(id)?.name ?? "") } : "none";
  };
}
