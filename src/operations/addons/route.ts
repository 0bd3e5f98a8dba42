import { newest, recommended } from "../../model/catalog.ts";
import type { DesiredAddon } from "../../model/desired.ts";
import type { LiveAddon } from "../../model/live.ts";
import { placeOf, type Remark } from "../../model/place.ts";
import { compareVersions, pinned } from "../../model/versions.ts";
import type { Situation } from "../framework/operation.ts";
import { notOffered, offersOf, resolve, satisfies } from "./versions.ts";

/**
 * The version that an add-on has at each stage of the control plane's path, or why it cannot make it. On the way it
 * moves only when a hop leaves it incompatible; what the file asks for comes at the end.
 */
export function addonRoute(
  wanted: DesiredAddon | undefined,
  present: LiveAddon,
  { desired, catalog, options, path, finalVersion }: Situation,
): Map<string, string> | Remark {
  const { name } = present;
  const pin = pinned(wanted?.version);
  const place = wanted && pin ? placeOf(wanted, "version") : placeOf(desired, "metadata.version");
  const route = new Map<string, string>();
  let version = present.version;

  for (const [hops, stage] of path.entries()) {
    const offers = offersOf(catalog, name, stage);
    const stranded =
      (hops > 0 || catalog.leftBehind.includes(name)) && !offers.some((offer) => offer.version === version);
    const last = stage === finalVersion;
    const notOlder = offers.filter((offer) => compareVersions(offer.version, version) >= 0);
    let next: string | undefined = version;

    if (last && pin) {
      if (stranded || !satisfies(version, pin)) next = resolve(pin, offers);
    } else if (last && wanted?.version === "latest" && options.upgradeLatest) {
      next = newest(notOlder) ?? (stranded ? undefined : version);
    } else if (stranded) {
      // Not past the pinned version, from where it would have to come back.
      const goal = pin && resolve(pin, offersOf(catalog, name, finalVersion));
      const onTheWay = notOlder.filter((offer) => !goal || compareVersions(offer.version, goal) <= 0);
      next = onTheWay.find((offer) => offer.version === goal)?.version ?? recommended(onTheWay) ?? recommended(offers);
    }
    if (!next) return { ...place, message: notOffered(name, pin ?? `${version} or later`, stage, offers) };
    version = next;
    route.set(stage, version);
  }
  return route;
}
