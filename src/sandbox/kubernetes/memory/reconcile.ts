import { countBudgets } from "./budgets.ts";
import { runDaemonSet } from "./controllers/daemon-sets.ts";
import { runJob } from "./controllers/jobs.ts";
import { runPods, taintCordonedNodes } from "./controllers/nodes.ts";
import { runDeployment, runReplicaSet, runStatefulSet } from "./controllers/replicas.ts";
import { bindVolumes } from "./controllers/volumes.ts";
import { establishDefinitions } from "./custom-kinds.ts";
import { schedule } from "./scheduler.ts";
import type { Store } from "./store.ts";

/** Some workloads never come to rest, such as one whose template names a node that throws its pods off. */
const MAX_ROUNDS = 500;

/** Runs every controller until none has anything left to do. */
export function reconcile(store: Store): void {
  for (let round = 0, seen = -1; round < MAX_ROUNDS && seen !== store.version; round++) {
    seen = store.version;
    establishDefinitions(store);
    taintCordonedNodes(store);
    for (const set of store.all("DaemonSet")) runDaemonSet(store, set);
    for (const set of store.all("StatefulSet")) runStatefulSet(store, set);
    for (const deployment of store.all("Deployment")) runDeployment(store, deployment);
    for (const set of store.all("ReplicaSet")) runReplicaSet(store, set);
    for (const job of store.all("Job")) runJob(store, job);
    bindVolumes(store);
    schedule(store);
    runPods(store);
  }
  countBudgets(store);
}
