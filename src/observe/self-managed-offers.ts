import type { Aws } from "../aws/clients.ts";
import { customAmiOf } from "../model/ami.ts";
import type { SelfManagedOffers } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { amiTypeOf, architectureOf } from "../model/images.ts";
import type { LiveCluster } from "../model/live.ts";
import type { PlanOptions } from "../model/plan.ts";
import { pinned } from "../model/versions.ts";
import { observeAmis } from "./amis.ts";
import { observeHardware } from "./new-groups.ts";
import { observeImageIds } from "./releases.ts";

/** Looks up the images and instance types that existing self-managed groups may move to, and nothing if none may. */
export async function observeSelfManagedOffers(
  aws: Aws,
  desired: DesiredCluster,
  live: LiveCluster,
  options: PlanOptions,
  path: readonly string[],
): Promise<SelfManagedOffers> {
  const groups = live.nodeGroups
    .filter((group) => group.kind === "self-managed")
    .map((present) => {
      const wanted = desired.nodeGroups.find(({ name }) => name === present.name);
      const [custom, pin] = [customAmiOf(wanted ?? {}), pinned(wanted?.version)];
      const asked = path.length > 1 || options.upgradeNodeGroups || options.upgradeLatest || !!present.roll;
      const moves = !custom && (asked || (!!pin && !!present.version && pin !== present.version));
      const differs = [present.machine, ...present.instances].some(({ ami = custom }) => ami !== custom);
      const types = wanted?.instancesDistribution?.instanceTypes ?? [];
      const newTypes = types.join() === present.instanceTypes.join() ? [] : types;
      return {
        present,
        wanted,
        minors: moves ? [pin, present.version, ...path].filter((minor) => minor !== undefined) : [],
        amis: custom && differs ? [custom, customAmiOf(present.machine) ?? []].flat() : [],
        // A group leaves an image of its own for EKS's only if the file says so.
        leavesCustom: moves && !present.amiType && wanted?.ami === "auto",
        newTypes,
      };
    });
  const types = groups.flatMap(({ present, amis, leavesCustom, newTypes }) => [
    ...newTypes,
    ...(amis.length > 0 || leavesCustom ? present.instanceTypes : []),
  ]);
  const hardware = observeHardware(aws, types);
  const amiTypes = new Map<string, string>();
  async function newestImages(): Promise<Map<string, string>> {
    const wantedImages: [amiType: string, minor: string][] = [];
    for (const { present, wanted, leavesCustom, minors } of groups) {
      const family = present.userDataFamily ?? wanted?.amiFamily;
      const first = leavesCustom && (await hardware).get(present.instanceTypes[0] ?? "");
      // Ubuntu is bootstrapped much as Amazon Linux 2 is, so the file has to agree with the user data.
      const agreed = family && first && (wanted?.amiFamily ?? present.amiFamily)?.replace(/Fips$/, "") === family;
      const amiType = agreed ? amiTypeOf(wanted?.amiFamily ?? family, first) : present.amiType;
      if (!amiType) continue;
      amiTypes.set(present.name, amiType);
      for (const minor of minors) wantedImages.push([amiType, minor]);
    }
    return observeImageIds(aws, wantedImages);
  }
  const customIds = groups.flatMap((group) => group.amis);
  const [known, amis, imageIds] = await Promise.all([hardware, observeAmis(aws, customIds), newestImages()]);
  const architectures = new Map([...known].map(([type, each]) => [type, architectureOf(each)] as const));
  return { amis, architectures, amiTypes, imageIds };
}
