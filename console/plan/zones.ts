import { FATES } from "../../src/model/forecast.ts";
import { groupBy } from "../../src/model/maps.ts";
import type { Forecast, Pod } from "../api/types.ts";
import type { Look } from "../parts/badge.tsx";

// A forecast's pods, arranged as the picture shows them.

export const FATE_LOOKS: Readonly<Record<Pod["fate"], Look>> = {
  blocks: ["bad", "barred"],
  lost: ["grave", "cross"],
  pending: ["warn", "clock"],
  moves: ["busy", "arrow"],
  stays: ["quiet", "dot"],
};

export interface Node {
  readonly name: string;
  readonly zone: string;
  readonly isDrained: boolean;
  /** The worst fate first. */
  readonly pods: readonly Pod[];
}

export type Played = Pick<Forecast, "pods" | "nodes" | "zones">;

export const nameOf = ({ namespace, name }: Pod): string => `${namespace}/${name}`;
export const worstOn = ({ pods }: Node): Pod["fate"] => pods[0]?.fate ?? "stays";

const rankOf = (fate: Pod["fate"]): number => FATES.indexOf(fate);

const byWorst = (a: Node, b: Node): number =>
  rankOf(worstOn(a)) - rankOf(worstOn(b)) || Math.sign(b.pods.length) - Math.sign(a.pods.length);

/** The worst first. */
export function nodesIn({ pods, nodes, zones }: Played): Node[] {
  const drained = new Set(nodes);
  const podsOn = groupBy(
    pods.toSorted((a, b) => rankOf(a.fate) - rankOf(b.fate)),
    ({ node }) => node,
  );
  return [...new Set([...podsOn.keys(), ...nodes])]
    .sort()
    .map(
      (name): Node => ({
        name,
        zone: zones[name] || "No zone",
        isDrained: drained.has(name),
        pods: podsOn.get(name) ?? [],
      }),
    )
    .sort(byWorst);
}

/** Only the pods of a fate, with a text in their own name or their node's, and the nodes that have one. */
export function narrowed(nodes: readonly Node[], fate: Pod["fate"] | undefined, text: string): readonly Node[] {
  if (!fate && !text) return nodes;
  return nodes
    .flatMap((node) => {
      const isNamed = node.name.includes(text);
      const pods = node.pods.filter(
        (pod) => pod.fate === (fate ?? pod.fate) && (isNamed || nameOf(pod).includes(text)),
      );
      return pods.length > 0 ? { ...node, pods } : [];
    })
    .sort(byWorst);
}
