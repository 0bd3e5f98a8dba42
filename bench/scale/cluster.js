// A seeded cluster with 30 pods to a node. The same seed and size give the same objects.
import { createHash } from "node:crypto";
import { budgetOf, claimOf, csiNodeOf, nodeOf, object, ownersOf, serviceOf, volumeOf } from "./objects.js";
import { podOf } from "./pods.js";

export const ROLLED_GROUP = "web";
const ZONES = ["us-west-2a", "us-west-2b", "us-west-2c"];
const DAEMONS = ["aws-node", "kube-proxy", "ebs-csi-node", "node-exporter"];
const PODS_PER_NODE = 30;

function chanceOf(seed) {
  let draws = 0;
  const hex = (length) => createHash("sha256").update(`${seed}/${draws++}`).digest("hex").slice(0, length);
  const below = (limit) => Number.parseInt(hex(8), 16) % limit;
  return { hex, below, pick: (list) => list[below(list.length)], percent: (share) => below(100) < share };
}

/** Neighbours are in different zones, and of each 100 trios, 9 are in the group that rolls. */
const nodesOf = (count, { hex }) =>
  Array.from({ length: count }, (_, index) => {
    const trio = Math.floor(index / 3);
    const rolledBefore = (trios) => Math.floor((trios * Math.round(count * 0.03)) / Math.floor(count / 3));
    const rolls = rolledBefore(trio + 1) > rolledBefore(trio);
    return {
      name: `ip-10-${index >> 8}-${index & 255}-10.us-west-2.compute.internal`,
      ip: `10.${index >> 8}.${index & 255}.10`,
      instance: `i-${hex(17)}`,
      zone: ZONES[index % 3],
      group: rolls ? ROLLED_GROUP : `general-${trio % 10}`,
    };
  });

/** Dealing pods out to nodes in turn keeps every spread and anti-affinity, and fills the nodes evenly. */
function dealerOf(nodes) {
  let next = 0;
  return (count) => Array.from({ length: count }, () => nodes[next++ % nodes.length]);
}

function workloadsOn(nodes, { hex, below, pick, percent }) {
  const pinnable = nodes.filter(({ group }) => group === ROLLED_GROUP);
  const [deal, dealPinned] = [dealerOf(nodes), dealerOf(pinnable)];
  const workloads = DAEMONS.map((name) => ({
    kind: "DaemonSet",
    name,
    namespace: "kube-system",
    nodes,
    cpu: 50,
    memory: 128,
  }));
  for (let left = nodes.length * (PODS_PER_NODE - DAEMONS.length); left > 0; ) {
    const kind = percent(80) ? "Deployment" : percent(75) ? "StatefulSet" : "Job";
    const sizes = { Deployment: [1, 2, 3, 3, 6, 9, 12, 24, 30, 120], StatefulSet: [1, 3, 3, 6, 9, 24], Job: [1, 1, 4] };
    const count = Math.min(left, pick(sizes[kind]));
    const serves = kind !== "Job" && count > 1;
    const pinned = kind === "Deployment" && count <= 12 && percent(5);
    left -= count;
    workloads.push({
      kind,
      name: `${pick(["api", "checkout", "search", "worker", "ledger"])}-${workloads.length}`,
      namespace: `team-${below(Math.ceil(nodes.length / 20))}`,
      nodes: (pinned ? dealPinned : deal)(count),
      group: pinned ? ROLLED_GROUP : undefined,
      cpu: 50 + 10 * below(50),
      memory: 128 + 32 * below(60),
      sidecar: percent(15),
      budget:
        serves && percent(60)
          ? pick([{ maxUnavailable: 1 }, { minAvailable: "50%" }, { minAvailable: count - 1 }])
          : undefined,
      spread: serves && percent(35) ? pick(["DoNotSchedule", "ScheduleAnyway"]) : undefined,
      apart: serves && percent(35) ? (count <= 12 && percent(50) ? "required" : "preferred") : undefined,
    });
  }
  return workloads.map((workload) => ({ ...workload, hash: hex(10) }));
}

/** In the order in which kubectl prints them. */
export function* objectsOf(nodeCount, seed) {
  const chance = chanceOf(seed);
  const nodes = nodesOf(nodeCount, chance);
  const workloads = workloadsOn(nodes, chance);
  const stateful = workloads.filter(({ kind }) => kind === "StatefulSet");
  const owners = workloads.flatMap(ownersOf);

  for (const node of nodes) yield nodeOf(node);
  for (const workload of workloads) for (const index of workload.nodes.keys()) yield podOf(workload, index, chance);
  for (const name of new Set(workloads.map(({ namespace }) => namespace))) yield object("v1", "Namespace", { name });
  yield* workloads.filter(({ kind }) => kind !== "Job").map(serviceOf);
  for (const make of [claimOf, volumeOf]) {
    for (const workload of stateful) for (const index of workload.nodes.keys()) yield make(workload, index);
  }
  yield* owners.sort((a, b) => a.kind.localeCompare(b.kind));
  yield* workloads.filter(({ budget }) => budget).map(budgetOf);
  const provisioning = { provisioner: "ebs.csi.aws.com", volumeBindingMode: "WaitForFirstConsumer" };
  yield object("storage.k8s.io/v1", "StorageClass", { name: "gp3" }, provisioning);
  for (const node of nodes) yield csiNodeOf(node);
}
