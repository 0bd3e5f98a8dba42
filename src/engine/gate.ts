import { forecast } from "../forecast/forecast.ts";
import { sightingsOf } from "../forecast/outcome.ts";

import { isClusterAutoscaler, isKarpenter } from "../model/autoscalers.ts";

import type { ClusterIdentity } from "../model/live.ts";
import { observeWorkloads } from "../observe/workloads/live.ts";
import type { Gate } from "../tasksets/gate.ts";
import type { Context } from "./context.ts";
import { snapshotOf } from "./snapshot.ts";

export function gateFor(context: Context, cluster: ClusterIdentity): Gate {
  return {
    forecast: async (change, patient) => forecast(await snapshotOf(context, cluster, patient), [change]),

    async look(expectations) {
      const workloads = await observeWorkloads((await context.reach(cluster)).kube);
      return {
        sightings: sightingsOf(expectations, workloads),
        autoscaled: workloads.pods.some(({ spec, ready }) => ready && (isClusterAutoscaler(spec) || isKarpenter(spec))),
      };
    },
  };
}
