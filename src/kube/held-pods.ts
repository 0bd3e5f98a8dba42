import type { V1Node, V1Pod, V1PodDisruptionBudget } from "@kubernetes/client-node";
import pLimit from "p-limit";
import { groupBy } from "../model/maps.ts";
import type { Selector } from "../model/pod.ts";
import { type LabelSelector, matches, selectorOf, showRequirement } from "../model/selectors.ts";
import type { Kube } from "./client.ts";
import { nameOf } from "./cordon.ts";
import { hasToLeave, podNameOf } from "./eviction.ts";

const CALLS_AT_ONCE = 8;

/** The API server has checked its operators, which the client's types leave as any text. */
const selectorIn = ({ spec }: V1PodDisruptionBudget): Selector => selectorOf(spec?.selector as LabelSelector) ?? [];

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
  // One call for each namespace, since a cluster may have hundreds of such budgets.
  const held = await pLimit(CALLS_AT_ONCE).map(
    groupBy(spent, ({ metadata }) => metadata?.namespace),
    async ([namespace, own]) => {
      const labelSelector = own.length === 1 ? own.flatMap(selectorIn).map(showRequirement).join(",") : "";
      const pods = await kube.list<V1Pod>(`/api/v1/namespaces/${namespace}/pods`, { labelSelector });
      const leaving = pods.filter(
        (pod) => names.has(pod.spec?.nodeName ?? "") && hasToLeave(pod) && !pod.metadata?.deletionTimestamp,
      );
      return own.flatMap((budget) => {
        const selector = selectorIn(budget);
        return leaving
          .filter(({ metadata }) => matches(selector, metadata?.labels ?? {}))
          .map((pod) => ({ pod: podNameOf(pod), budget: budget.metadata?.name ?? "", node: pod.spec?.nodeName ?? "" }));
      });
    },
  );
  return held.flat();
}

/** The same for a managed group, in words. During a roll only its cordoned nodes count. */
export async function heldPods(kube: Kube, group: string, rolling: boolean): Promise<string[]> {
  const nodes = await kube.list<V1Node>("/api/v1/nodes", { labelSelector: `eks.amazonaws.com/nodegroup=${group}` });
  const old = nodes.filter(({ spec }) => spec?.unschedulable || !rolling);
  return (await heldOn(kube, old)).map(({ pod, budget }) => `${pod} (budget ${budget})`);
}
