import { describeInsight } from "../../fleet/insights.ts";
import { type CheckOptions, checkUpgrade } from "../../fleet/upgrade-check.ts";
import { EXIT } from "../output.ts";
import { type ReadingFlags, report, visit } from "../reading.ts";
import { renderCheck, renderInsight } from "../render/upgrade-check.ts";
import { type TargetFlags, targetsOf } from "../targets.ts";

interface Flags extends ReadingFlags, TargetFlags, CheckOptions {
  readonly id?: string;
  readonly detailedExitcode?: boolean;
}

export async function upgradeCheckCommand(_: unknown, flags: Flags): Promise<number> {
  const { id, detailedExitcode } = flags;
  const [cluster] = targetsOf(flags, 0);
  if (id !== undefined) {
    return report(
      flags,
      await visit(flags, cluster, ({ site }) => describeInsight(site.aws, cluster, id)),
      renderInsight,
    );
  }
  const check = await visit(flags, cluster, (at) => checkUpgrade(at, flags, Date.now()));
  return (
    (await report(flags, check, renderCheck, check.errors)) ||
    (detailedExitcode && !check.ready ? EXIT.pending : EXIT.done)
  );
}
