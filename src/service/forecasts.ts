import type { z } from "zod";
import type { forecastQuestion } from "../api/plans.ts";
import { forecastData } from "../engine/data.ts";
import { forecastOne } from "../engine/forecast.ts";
import { snapshotOf } from "../engine/snapshot.ts";
import type { ForecastData } from "../model/data.ts";
import { parseSelector } from "../model/parse-selector.ts";
import { inTurn } from "./call.ts";
import { reachable } from "./clusters.ts";
import type { Call } from "./service.ts";

export async function forecastFor(call: Call, question: z.output<typeof forecastQuestion>): Promise<ForecastData> {
  const { change: kind, nodeGroup, selector = "", desired = 0, forceEviction: force } = question;
  const target = nodeGroup ?? parseSelector(selector);
  const cluster = await reachable(call, question.cluster);
  return inTurn(call, async () => {
    const snapshot = await snapshotOf(call.confined, cluster);
    return forecastData(forecastOne(snapshot, { ...(kind === "scale" ? { kind, desired } : { kind }), target, force }));
  });
}
