import { isClusterAutoscaler, isKarpenter } from "../model/autoscalers.ts";
import type { NodeChange } from "../model/node-change.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { some } from "../model/words.ts";
import type { Census } from "./census/census.ts";
import { isVirtual } from "./labels.ts";

/** What the forecast took for granted, as far as it bears on this cluster and these changes. */
export function assumptionsOf(
  { cloud, workloads, takenAt, cluster }: Snapshot,
  census: Census,
  changes: readonly NodeChange[],
  drained: readonly string[],
): string[] {
  const runs = (isIt: typeof isKarpenter): boolean => census.kinds.all.some(({ spec }) => isIt(spec));
  const shrinks = drained.length > 0 && changes.every(({ kind }) => kind === "scale");
  const beyondBounds = cloud?.groups.find(
    ({ name, maxSize }) =>
      changes.length === 1 &&
      changes.some((change) => change.kind === "scale" && change.group === name && change.desired > maxSize),
  );
  return [
    !!beyondBounds && `The maxSize of ${beyondBounds.name} is raised from ${beyondBounds.maxSize}.`,
    !cloud && "New nodes are like the old: the same zones, labels, taints and size.",
    !takenAt && !cluster && "A kind with no objects in the input has none in the cluster.",
    !cloud && "AWS is not checked: its quotas, free addresses and instance types.",
    "A replacement pod turns Ready if the pod that it replaces is, or another of its owner's.",
    shrinks &&
      `The nodes that go are ${some(drained, 10)}, as daytwo would choose. If another tool lowers the size, Auto Scaling chooses, and asks no budget.`,
    runs(isClusterAutoscaler) &&
      (cloud
        ? "Cluster Autoscaler grows the groups that carry its tag, up to their maxSize, and EC2 has the instances."
        : "Cluster Autoscaler runs here, but its bounds are not known, so the nodes that it may add are not counted."),
    runs(isKarpenter) &&
      "Karpenter runs here. The nodes that it may add are not counted, so it may mend a Pending pod.",
    workloads.nodes.some(isVirtual) && "Fargate's and virtual nodes take no pod that moves.",
  ].filter((assumption) => assumption !== false);
}
