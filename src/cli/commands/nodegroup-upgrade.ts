import { assertUpgradable } from "../../engine/upgrade.ts";
import { DaytwoError } from "../../model/errors.ts";
import { end } from "../output.ts";
import { type ScopeFlags, type TargetFlags, targetsOf } from "../targets.ts";
import { tellScan } from "../tell-scan.ts";
import { type UpgradeFlags, upgradeCluster } from "../upgrading/cluster.ts";
import { upgradeFleet } from "../upgrading/fleet.ts";
import { withContext } from "../with-context.ts";

interface Flags extends TargetFlags, ScopeFlags, UpgradeFlags {
  readonly allClusters?: boolean;
}

export async function upgradeCommand(_: unknown, flags: Flags): Promise<number> {
  const { output, operands, nodegroup = [], selector, allClusters, allRegions, regions } = flags;
  const isFleet = selector !== undefined || !!allClusters;
  if (isFleet && flags.cluster) {
    throw new DaytwoError("Name the clusters in one way: --cluster, --selector or --all-clusters.");
  }
  if (!isFleet && (allRegions || new Set(regions).size > 1)) {
    throw new DaytwoError("One cluster is in one region. Give that --region, or add --selector or --all-clusters.");
  }
  const [name, ...names] = isFleet ? ["", ...new Set([...operands, ...nodegroup])] : targetsOf(flags, Infinity);
  const options = { ...flags, names: names.length > 0 ? names : undefined, inFleet: isFleet, onScan: tellScan };
  assertUpgradable(options);
  if (isFleet) return end(output, await upgradeFleet(options));
  const { code, data } = await withContext(flags, (context) => upgradeCluster(context, { name }, options));
  return end(output, { code, data: (flags.healthOnly && data.health) || data });
}
