import type { ClusterName } from "../../engine/context.ts";
import { clustersIn } from "../../engine/upgrade.ts";
import { plural, some } from "../../model/words.ts";
import { failure } from "../failure.ts";
import { type Ending, EXIT, show, streamFor } from "../output.ts";
import { fleetFor } from "../reading.ts";
import { type ScopeFlags, scopeOf } from "../targets.ts";
import { withContext } from "../with-context.ts";
import { type UpgradeFlags, upgradeCluster } from "./cluster.ts";
import { type Outcomes, untouched } from "./outcomes.ts";

const NOT_BEGUN = "It was not begun, since the upgrade halted at an earlier cluster.";

/** Upgrades one cluster after another, and halts at the first that does not end well. A mere look takes in all. */
export async function upgradeFleet(flags: UpgradeFlags & ScopeFlags): Promise<Ending> {
  const clusters = await clustersIn(fleetFor({ ...flags, kubeconfig: undefined }), scopeOf(flags), flags.names);
  const spansRegions = new Set(clusters.map(({ region }) => region)).size > 1;
  const shown = ({ name, region }: ClusterName): string => (spansRegions ? `${name} (${region})` : name);
  const heading = `${plural(clusters.length, "cluster")}, one after another: ${some(clusters.map(shown), 30)}.`;
  show(streamFor(flags.output), heading, (text) => `${text}\n`);

  const rows: object[] = [];
  let worst: number = EXIT.done;
  let halted = false;
  await withContext({ ...flags, region: undefined }, async (context) => {
    for (const [index, cluster] of clusters.entries()) {
      const { name, region } = cluster;
      const { code, data }: Ending<Outcomes> = halted
        ? { code: worst, data: { ...untouched(name), error: NOT_BEGUN } }
        : await upgradeCluster(context, cluster, flags).catch((error: unknown) => {
            // `failure` would put the id of a taskset that is in the way where this cluster's own taskset belongs.
            const ending = failure(error, {});
            return { code: ending.code, data: { ...untouched(name), error: ending.data.error } };
          });
      const { healthBlocked = false, error, ...outcomes } = data;
      rows.push({ cluster: name, region, outcomes, healthBlocked, verifyFailed: !!data.verification?.issues, error });
      worst = Math.max(worst, code);
      if (halted || code === EXIT.done || flags.dryRun || flags.healthOnly) continue;
      halted = true;
      const left = clusters.slice(index + 1).map(shown);
      const rest = left.length > 0 ? ` Not begun: ${some(left, 30)}.` : "";
      show(process.stderr, `Halted at ${shown(cluster)}.${rest} The same command goes on from here.`, String);
    }
  });
  return { code: worst, data: { clusters: rows } };
}
