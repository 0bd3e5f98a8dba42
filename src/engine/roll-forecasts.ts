import { Gaps, type Visit } from "../fleet/site.ts";
import { forecast } from "../forecast/forecast.ts";
import type { Forecast } from "../model/forecast.ts";
import { observeSnapshot } from "./snapshot.ts";

export interface RollForecast extends Pick<Forecast, "verdict" | "completes" | "findings"> {
  readonly nodegroup: string;
}

/** What rolling each of some groups would do, each by itself and from the cluster as it is now. */
export async function forecastRolls(
  { site, found, kube }: Visit,
  names: readonly string[],
): Promise<{ forecasts: RollForecast[]; errors: string[] }> {
  const gaps = new Gaps();
  const snapshot = await gaps.or(observeSnapshot(site.aws, await kube(), await found));
  const forecasts = names.map((nodegroup): RollForecast => {
    if (!snapshot) return { nodegroup, verdict: "unknown", completes: "maybe", findings: [] };
    const { verdict, completes, findings } = forecast(snapshot, [{ kind: "roll", group: nodegroup }]);
    return { nodegroup, verdict, completes, findings };
  });
  return { forecasts, errors: gaps.errors ?? snapshot?.workloads.unread.map(({ reason }) => reason) ?? [] };
}
