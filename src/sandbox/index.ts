import { type Clock, systemClock } from "../model/clock.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { Cloud } from "./cloud/cloud.ts";
import type { AddedInsight } from "./eks/records.ts";
import type { Fault } from "./faults.ts";
import { seedCluster } from "./seed/cluster.ts";
import { type RequestSummary, serve } from "./server.ts";

export { FAULT_KINDS, type Fault } from "./faults.ts";

export interface SandboxOptions {
  /** Seeded as the file's own tool would have made them. */
  readonly clusters: readonly DesiredCluster[];
  /** When given, each reply is delayed and pages have AWS's sizes. Otherwise pages are tiny, so paging always runs. */
  readonly latencyMs?: number;
  /** How long an update or creation takes. By default, a second. */
  readonly updateTimeMs?: number;
  /** On 127.0.0.1. By default, any free one. */
  readonly port?: number;
  /** Read on each request. Updates use no timers, so a fake clock makes hours pass at once. */
  readonly clock?: Clock;
  /** Called as each request arrives, before latency or faults. */
  readonly onRequest?: (request: RequestSummary) => void;
}

export interface Sandbox {
  readonly endpoint: string;
  readonly account: string;
  /** Returns what removes the fault. */
  inject(fault: Fault): () => void;
  /** Adds an upgrade insight, listed while its version is the cluster's next minor. Returns what removes it. */
  addInsight(insight: AddedInsight & { readonly cluster: string }): () => void;
  /** As if someone had edited the add-on's objects by hand, which makes `resolveConflicts` matter. */
  editAddon(cluster: string, addon: string): void;
  close(): Promise<void>;
}

export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const account = options.clusters[0]?.account ?? "111122223333";
  const cloud = new Cloud(account, options.clock ?? systemClock, options.updateTimeMs ?? 1000);
  for (const cluster of options.clusters) seedCluster(cloud, cluster);

  return {
    ...(await serve(cloud, options)),
    account,
    inject: (fault) => cloud.faults.inject(fault),
    addInsight({ cluster: name, ...insight }) {
      const clusters = cloud.clustersNamed(name);
      for (const cluster of clusters) cluster.addedInsights.add(insight);
      return () => {
        for (const cluster of clusters) cluster.addedInsights.delete(insight);
      };
    },
    editAddon(name, addon) {
      // An update whose time has passed was over before this edit.
      cloud.timeline.settle();
      for (const cluster of cloud.clustersNamed(name)) cluster.editedAddons.add(addon);
    },
  };
}
