import type { V1LabelSelector, V1Node, V1Pod, V1PodDisruptionBudget } from "@kubernetes/client-node";
import { showRequirement } from "../model/selectors.ts";
import type { Kube } from "./client.ts";
import { nameOf } from "./cordon.ts";
import { hasToLeave, podNameOf } from "./eviction.ts";

const MAX_BUDGETS = 20;
const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"] as const;

const queryOf = ({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector): string =>
  [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values = [] }) =>
      showRequirement({ key, operator: OPERATORS.find((each) => each === operator) ?? "Exists", values }),
    ),
  ].join(",");

/**
 * The pods on a managed group's nodes whose budgets allow nothing now, in words. During a roll only its cordoned nodes
 * count. It only reads.
 */
export async function heldPods(kube: Kube, group: string, rolling: boolean): Promise<string[]> {
  const nodes = await kube.list<V1Node>("/api/v1/nodes", { labelSelector: `eks.amazonaws.com/nodegroup=${group}` });
  const old = new Set(nodes.filter(({ spec }) => spec?.unschedulable || !rolling).map(nameOf));
  const budgets = old.size > 0 ? await kube.list<V1PodDisruptionBudget>("/apis/policy/v1/poddisruptionbudgets") : [];
  const spent = budgets.filter(({ spec, status }) => spec?.selector && status?.disruptionsAllowed === 0);
  const held = spent.slice(0, MAX_BUDGETS).map(async ({ metadata, spec }) => {
    const labelSelector = queryOf(spec?.selector ?? {});
    const pods = await kube.list<V1Pod>(`/api/v1/namespaces/${metadata?.namespace}/pods`, { labelSelector });
    return pods
      .filter((pod) => old.has(pod.spec?.nodeName ?? "") && hasToLeave(pod) && !pod.metadata?.deletionTimestamp)
      .map((pod) => `${podNameOf(pod)} (budget ${metadata?.name})`);
  });
  return (await Promise.all(held)).flat();
}
