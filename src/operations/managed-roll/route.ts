import { offerKey } from "../../model/catalog.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { CUSTOM_AMI, familyOf, isReleaseOf, minorOfRelease } from "../../model/images.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import { placeOf, type Remark } from "../../model/place.ts";
import { compareVersions, isFloating, minorOf, pinned } from "../../model/versions.ts";
import type { Situation } from "../framework/operation.ts";

export interface Image {
  readonly version: string;
  readonly release?: string;
}

/** A roll to an image, while the control plane is at `stage`. */
type Roll = Image & { readonly stage: string };

export function isOlder(a: Image, b: Image): boolean {
  if (a.version !== b.version) return minorOf(a.version) < minorOf(b.version);
  return a.release !== undefined && b.release !== undefined && compareVersions(a.release, b.release) < 0;
}

/** The version that a group's own fields pin, with the field that does, or what is wrong with them. */
export function pinOf(group: DesiredNodeGroup, amiType: string): (Partial<Image> & { field: string }) | Remark {
  const [version, release] = [pinned(group.version), pinned(group.releaseVersion)];
  const implied = minorOfRelease(release, amiType);
  const wrong = (message: string): Remark => ({ ...placeOf(group, "releaseVersion"), message });
  if (release && amiType === CUSTOM_AMI) {
    return wrong("The group runs a custom AMI, which has no release. Remove this.");
  }
  if (release && !isReleaseOf(release, amiType)) {
    return wrong(`This is no release of ${familyOf(amiType)}. Correct it.`);
  }
  if (version && implied && version !== implied) {
    return wrong(`This release is for ${implied}, but the group's version is ${version}. Change one of them.`);
  }
  return { version: version ?? implied, release, field: version || !release ? "version" : "releaseVersion" };
}

/**
 * The fewest rolls that keep a group with one of EKS's images level with the control plane before each hop, and leave it where its own fields
 * say. Or why there are none.
 */
export function routeOf(
  wanted: DesiredNodeGroup | undefined,
  present: LiveManagedGroup,
  { desired, catalog, options, path, finalVersion }: Situation,
): Roll[] | Remark {
  const { name, amiType } = present;
  const pin = wanted ? pinOf(wanted, amiType) : { field: "version" };
  if ("message" in pin) return pin;
  const own = wanted && (pin.version ?? pin.release) ? placeOf(wanted, pin.field) : undefined;
  const no = (message: string): Remark => ({ ...(own ?? placeOf(desired, "metadata.version")), message });

  const start: Image = { version: present.version, release: present.releaseVersion };
  const levels = path.slice(0, -1).filter((stage) => minorOf(stage) > minorOf(start.version));
  const follows = options.upgradeNodeGroups || (options.upgradeLatest && isFloating(wanted?.version));
  const level = levels.at(-1) ?? start.version;
  const end = pin.version ?? (follows ? finalVersion : level);

  if (minorOf(end) < minorOf(start.version)) {
    return no(`${name} runs ${start.version}, and nodes cannot go back. Write that version.`);
  }
  if (pin.version && minorOf(end) > minorOf(finalVersion)) {
    return no(`Nodes cannot be newer than the control plane, ${finalVersion}. Raise the cluster's version too.`);
  }
  if (minorOf(end) < minorOf(level)) {
    return no(
      `This holds ${name} at ${end}, but it has to reach ${level} before the cluster can go to ${finalVersion}. Raise or remove it.`,
    );
  }

  if (levels.length > 0 && !pin.version && pin.release === start.release && pin.release) {
    return no(
      `This holds ${name} at a release that may not exist for ${level}, which it has to reach. Remove it, or give the group a version.`,
    );
  }

  const refresh = options.upgradeLatest && [wanted?.version, wanted?.releaseVersion, wanted?.ami].some(isFloating);
  const stops = levels.map((stage) => ({ stage, version: stage }));
  if (end !== level || (levels.length === 0 && (pin.release || refresh))) {
    // As late as it can be: EKS is surest to take the control plane's own version, and new groups are there by then.
    stops.push({ stage: path.includes(end) ? end : (path[0] ?? finalVersion), version: end });
  }

  const rolls: Roll[] = [];
  for (const { stage, version } of stops) {
    const image = catalog.images.get(offerKey(amiType, version));
    if (!image && version !== start.version) {
      return no(
        `${name} would have to go from ${start.version} to ${version}, but EKS has no ${familyOf(amiType)} image for that version. Give it another amiFamily.`,
      );
    }
    // A Bottlerocket release is built for many minors. Stopping at a newer one on the way would mean going back.
    const usePin = version === end || minorOfRelease(pin.release, amiType) === undefined;
    const roll = { stage, version, release: (usePin ? pin.release : undefined) ?? image?.release };
    if (pin.release && start.release && compareVersions(pin.release, start.release) < 0) {
      return no(`${name} runs the newer release ${start.release}, and EKS does not go back. Write that release.`);
    }
    if (
      usePin &&
      pin.release &&
      image?.release &&
      pin.release !== start.release &&
      compareVersions(pin.release, image.release) > 0
    ) {
      return no(`EKS's newest release for ${version} is ${image.release}. Write that one, or an earlier one.`);
    }
    if (isOlder(start, roll)) rolls.push(roll);
  }
  return rolls;
}
