import { forecast } from "../forecast/forecast.ts";
import { sightingsOf } from "../forecast/outcome.ts";

import { isClusterAutoscaler, isKarpenter } from "../model/autoscalers.ts";

import type { Snapshot } from "../model/snapshot.ts";
import { observeWorkloads } from "../observe/workloads/live.ts";
import type { Gate } from "../tasksets/gate.ts";
import type { ClusterName, Context } from "./context.ts";
import { snapshotOf } from "./snapshot.ts";

/** An instance that is no node yet, or a node that Kubernetes or an agent still marks as not ready. */
function hasJoiningNodes({ cloud, workloads: { nodes, unread } }: Snapshot): boolean {
  const up = nodes.filter(({ ready, taints }) => ready && !taints.some(({ key }) => key.endsWith("not-ready")));
  const joined = new Set(up.map(({ instanceId }) => instanceId));
  return unread.length === 0 && Object.keys(cloud?.instances ?? {}).some((id) => !joined.has(id));
}

export function gateFor(context: Context, cluster: ClusterName): Gate {
  return {
    async forecast(change, insists) {
      const snapshot = await snapshotOf(context, cluster, insists);
      return { forecast: forecast(snapshot, [change]), joining: hasJoiningNodes(snapshot) };
    },

    async look(expectations, insists) {
      const workloads = await observeWorkloads((await context.reach(cluster)).kube, insists);
      return {
        sightings: sightingsOf(expectations, workloads),
        autoscaled: workloads.pods.some(({ spec, ready }) => ready && (isClusterAutoscaler(spec) || isKarpenter(spec))),
      };
    },
  };
}
