import { ADDON_LISTINGS, type AddonListing } from "./addon-releases.ts";
import { minorRange } from "./kubernetes-versions.ts";

const byNumbers = new Intl.Collator("en", { numeric: true }).compare;

/** The add-ons on offer: AWS's own, and whatever the seeds name. */
export class AddonCatalog {
  readonly #listings = new Map(Object.entries(ADDON_LISTINGS));

  get listings(): ReadonlyMap<string, AddonListing> {
    return this.#listings;
  }

  /** Every minor that some version of the add-on runs on, newest first. */
  minors(name: string): number[] {
    const releases = this.#listings.get(name)?.releases ?? [];
    return [...new Set(releases.flatMap(([, from, to]) => minorRange(from, to)))].sort((a, b) => b - a);
  }

  /** Oldest first. */
  versions(name: string, minor: number, mark?: "default"): string[] {
    return (this.#listings.get(name)?.releases ?? [])
      .filter(([, from, to, marked]) => from <= minor && minor <= to && (!mark || marked === mark))
      .map(([version]) => version)
      .sort(byNumbers);
  }

  defaultVersion(name: string, minor: number): string | undefined {
    return this.versions(name, minor, "default").at(-1) ?? this.versions(name, minor).at(-1);
  }

  /** The version that a seed means by none, `latest`, or all or part of one. If it is not on offer, it is now. */
  admit(name: string, minor: number, wanted: string | undefined): string {
    const floating = wanted === undefined || wanted === "latest";
    const matching = this.versions(name, minor).filter(
      (version) => floating || version === wanted || ["-", "."].some((next) => version.startsWith(wanted + next)),
    );
    const offered = wanted === undefined ? this.defaultVersion(name, minor) : matching.at(-1);
    if (offered) return offered;

    const listing = this.#listings.get(name) ?? { type: "other", releases: [] };
    const version = withBuild(floating ? (listing.releases[0]?.[0] ?? "v1") : wanted);
    this.#listings.set(name, { ...listing, releases: [...listing.releases, [version, minor, minor]] });
    return version;
  }
}

function withBuild(version: string): string {
  if (version.includes("-")) return version.replace(/-eksbuild\.?$/, "-eksbuild.1");
  return `${[...version.split("."), "0", "0"].slice(0, 3).join(".")}-eksbuild.1`;
}
