import { type FleetRow, fleetStatus } from "../../engine/status.ts";
import { groupBy } from "../../model/maps.ts";
import { compareVersions } from "../../model/versions.ts";
import { some } from "../../model/words.ts";
import { EXIT } from "../output.ts";
import { fleetFor, inTime, type ReadingFlags, report } from "../reading.ts";
import { renderStatus, rowName } from "../render/status.ts";
import { type ScopeFlags, scopeOf } from "../targets.ts";

interface Flags extends ReadingFlags, ScopeFlags {
  readonly forecast?: boolean;
  readonly sort?: keyof typeof KEYS;
  readonly desc?: boolean;
  readonly detailedExitcode?: boolean;
}

const KEYS = {
  cluster: () => "",
  region: ({ region }) => region,
  version: ({ version }) => version,
  // The most urgent first.
  support: ({ support }) => support.standardUntil ?? "9999",
  stale: ({ staleAmi, addonsBehind }) => `${staleAmi.behind} ${addonsBehind.behind}`,
} satisfies Record<string, (row: FleetRow) => string>;

const needsWork = ({ staleAmi, addonsBehind, healthIssues, support }: FleetRow): boolean =>
  staleAmi.behind + addonsBehind.behind > 0 || !!healthIssues || /extended|unsupported/.test(support.tier);

export async function statusCommand(pattern: string | undefined, flags: Flags): Promise<number> {
  const { forecast, sort = "cluster", desc, detailedExitcode } = flags;
  const scope = { ...scopeOf(flags), pattern };
  const clusters = await inTime(flags, (signal) => fleetStatus(fleetFor(flags), { ...scope, forecast, signal }));
  const keyOf: (row: FleetRow) => string = KEYS[sort];
  clusters.sort((a, b) => compareVersions(keyOf(a), keyOf(b)) || compareVersions(a.name, b.name));
  if (desc) clusters.reverse();

  // One missing permission is the same error in every row.
  const failures = clusters.flatMap((row) => row.errors?.map((error) => ({ error, where: rowName(row) })) ?? []);
  const errors = [...groupBy(failures, ({ error }) => error)].map(
    ([error, all]) => `${some(all.map(({ where }) => where))}: ${error}`,
  );
  const code = await report(flags, { clusters }, renderStatus, errors);
  return code || (detailedExitcode && clusters.some(needsWork) ? EXIT.pending : EXIT.done);
}
