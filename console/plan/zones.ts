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
  readonly isDrained: boolean;
  /** The worst fate first. */
  readonly pods: readonly Pod[];
}

export type Played = Pick<Forecast, "pods" | "nodes" | "zones">;

export const nameOf = ({ namespace, name }: Pod): string => `${namespace}/${name}`;
export const worstOn = ({ pods }: Node): Pod["fate"] => pods[0]?.fate ?? "stays";

const rankOf = (fate: Pod["fate"]): number => FATES.indexOf(fate);

/** Each zone's nodes, the worst first. With `wanted`, only those pods, and the nodes that have one. */
export function zonesOf({ pods, nodes, zones }: Played, wanted?: (pod: Pod) => boolean): [string, Node[]][] {
  const drained = new Set(nodes);
  const podsOn = groupBy(
    (wanted ? pods.filter(wanted) : pods).toSorted((a, b) => rankOf(a.fate) - rankOf(b.fate)),
    ({ node }) => node,
  );
  const all = [...new Set([...podsOn.keys(), ...(wanted ? [] : nodes)])]
    .sort()
    .map((name): Node => ({ name, isDrained: drained.has(name), pods: podsOn.get(name) ?? [] }))
    .sort((a, b) => rankOf(worstOn(a)) - rankOf(worstOn(b)) || Math.sign(b.pods.length) - Math.sign(a.pods.length));
  return [...groupBy(all, ({ name }) => zones[name] || "No zone")].sort(([a], [b]) => a.localeCompare(b));
}
