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

export interface HeldPod {
  /** `NAMESPACE/NAME`. */
  readonly pod: string;
  readonly budget: string;
  readonly node: string;
}

/** The pods on some nodes whose budgets allow nothing now. It only reads. */
export async function heldOn(kube: Kube, nodes: readonly V1Node[]): Promise<HeldPod[]> {
  const names = new Set(nodes.map(nameOf));
  const budgets = names.size > 0 ? await kube.list<V1PodDisruptionBudget>("/apis/policy/v1/poddisruptionbudgets") : [];
  const spent = budgets.filter(({ spec, status }) => spec?.selector && status?.disruptionsAllowed === 0);
  const held = spent.slice(0, MAX_BUDGETS).map(async ({ metadata, spec }) => {
    const labelSelector = queryOf(spec?.selector ?? {});
    const pods = await kube.list<V1Pod>(`/api/v1/namespaces/${metadata?.namespace}/pods`, { labelSelector });
    return pods
      .filter((pod) => names.has(pod.spec?.nodeName ?? "") && hasToLeave(pod) && !pod.metadata?.deletionTimestamp)
      .map((pod) => ({ pod: podNameOf(pod), budget: metadata?.name ?? "", node: pod.spec?.nodeName ?? "" }));
  });
  return (await Promise.all(held)).flat();
}

/** The same for a managed group, in words. During a roll only its cordoned nodes count. */
export async function heldPods(kube: Kube, group: string, rolling: boolean): Promise<string[]> {
  const nodes = await kube.list<V1Node>("/api/v1/nodes", { labelSelector: `eks.amazonaws.com/nodegroup=${group}` });
  const old = nodes.filter(({ spec }) => spec?.unschedulable || !rolling);
  return (await heldOn(kube, old)).map(({ pod, budget }) => `${pod} (budget ${budget})`);
}
