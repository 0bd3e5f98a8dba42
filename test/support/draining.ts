import { budget, daemonSet, deployment } from "../sandbox/manifests.ts";
import { cluster, group, withWeb } from "./files.ts";
import { statusesOf } from "./world.ts";

const ON_WEB = {
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: "eks.amazonaws.com/nodegroup", operator: "In", values: ["web", "next"] }] },
        ],
      },
    },
  },
};
export const ONE_AT_A_TIME = [deployment("api", 4, ON_WEB), budget("api", { maxUnavailable: 1 }), daemonSet("logs")];
export const STUCK = [deployment("mesh", 1), budget("mesh", { minAvailable: 1 })];
export const NEXT = cluster({ managedNodeGroups: [group("next")] });
export const PRUNE = { prune: true };
export const FIVE = withWeb({ desiredCapacity: 5, minSize: 5, maxSize: 5 });
export const THREE = withWeb({ desiredCapacity: 3, minSize: 1, maxSize: 3 });

export const cordoned = async (world) =>
  (await world.kube.nodes()).filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
export const marked = async (world) =>
  (await world.kube.nodes()).filter(({ metadata }) => JSON.stringify(metadata).includes("daytwo.io/drain"));
export const count = (world, action) => world.requests.filter((each) => each.action === action).length;
export const cordonByHand = (world, name) =>
  world.kube.send("PATCH", `/api/v1/nodes/${name}`, { spec: { unschedulable: true } }, "application/merge-patch+json");

/** Runs an apply until a task has succeeded, and leaves it there. */
export async function applyUntil(world, file, options, id) {
  const stop = new AbortController();
  const onProgress = (taskset) => statusesOf(taskset)[id] === "succeeded" && stop.abort();
  return (await world.apply(file, { ...options, signal: stop.signal, onProgress })).id;
}
