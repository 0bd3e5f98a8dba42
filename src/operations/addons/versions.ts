import { type Catalog, newest, type Offer, offerKey, recommended } from "../../model/catalog.ts";
import { compareVersions, minorsBetween } from "../../model/versions.ts";
import type { Draft, Need } from "../framework/operation.ts";

export const offersOf = (catalog: Catalog, addon: string, minor: string): readonly Offer[] =>
  catalog.addonVersions.get(offerKey(addon, minor)) ?? [];

/** Whether a version is the one written, or one that starts so: `v1.19.2` matches `v1.19.2-eksbuild.5`. */
export const satisfies = (version: string, written: string): boolean =>
  version === written || version.startsWith(`${written}-`) || version.startsWith(`${written}.`);

/** The offer that a file's `version` means. None written means EKS's default. */
export function resolve(written: string | undefined, offers: readonly Offer[]): string | undefined {
  if (written === undefined) return recommended(offers);
  return newest(offers.filter(({ version }) => written === "latest" || satisfies(version, written)));
}

export function notOffered(
  addon: string,
  written: string | undefined,
  minor: string,
  offers: readonly Offer[],
): string {
  if (offers.length === 0) {
    return `EKS offers no add-on ${addon} for Kubernetes ${minor}. \`aws eks describe-addon-versions\` lists those that it does.`;
  }
  const some = offers
    .map(({ version }) => version)
    .sort(compareVersions)
    .slice(-3)
    .reverse();
  return `EKS does not offer ${addon} ${written} for Kubernetes ${minor}. Use its default, ${recommended(offers)}, or one of its newest: ${some.join(", ")}.`;
}

/** AWS asks that the VPC CNI go up one minor at a time. These are the newest offers of the minors in between. */
export function stopsOnTheWay(addon: string, from: string, to: string, offers: readonly Offer[]): string[] {
  if (addon !== "vpc-cni") return [];
  return minorsBetween(from, to)
    .slice(1, -1)
    .flatMap((minor) => resolve(`v${minor}`, offers) ?? []);
}

/** No node is Ready without the networking add-ons, and no other add-on is healthy without nodes. */
export function placeInOrder(addon: string, hasRole: boolean): Pick<Draft, "provides" | "awaits"> {
  const awaits: Need[] = hasRole ? ["oidc"] : [];
  return addon === "vpc-cni" || addon === "kube-proxy"
    ? { provides: "network", awaits }
    : { awaits: [...awaits, "capacity"] };
}
