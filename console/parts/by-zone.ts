import { groupBy } from "../../src/model/maps.ts";

/** The zones in the order of their names, each with its nodes in the order given. */
export const byZone = <Node extends { readonly zone: string }>(nodes: readonly Node[]): [string, Node[]][] =>
  [...groupBy(nodes, ({ zone }) => zone)].sort(([a], [b]) => a.localeCompare(b));
