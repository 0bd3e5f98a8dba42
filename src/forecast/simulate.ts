import type { NodeChange } from "../model/node-change.ts";
import type { CloudFacts } from "../model/snapshot.ts";
import type { Node } from "../model/workloads.ts";
import type { Census } from "./census/census.ts";
import { type Conduct, perform } from "./changes/perform.ts";
import { Cluster } from "./play/cluster.ts";
import type { Ledger } from "./play/ledger.ts";
import { Order } from "./play/order.ts";
import { Play } from "./play/play.ts";

const [MIN_ORDERS, MAX_ORDERS] = [2, 64];
/** What all the orders together may cost, where a pod costs 1 and each move 100. */
const EFFORT = 1_000_000;
const MOVE_COST = 100;
/** How many choices of nodes a scale-down tries, to find one that hurts nothing. */
const MAX_CHOICES = 4;

export interface Setting {
  readonly census: Census;
  readonly cloud?: CloudFacts;
  readonly changes: readonly NodeChange[];
  readonly groupOf: (node: Node) => string | undefined;
  readonly orders?: number;
}

function playAll(cluster: Cluster, { census, cloud, changes, orders }: Setting, conduct: Conduct): Ledger[] {
  const playOne = (number: number): Ledger => {
    cluster.rewind();
    const play = new Play(cluster, new Order(number));
    perform(play, cloud, changes, conduct);
    return play.ledger;
  };
  const first = playOne(0);
  const cost = census.residents.length + MOVE_COST * first.displaced.size * changes.length;
  // Where no pod moves, the order makes little difference.
  const affordable = first.displaced.size === 0 ? 0 : Math.floor(EFFORT / cost);
  const count = orders ?? Math.min(MAX_ORDERS, Math.max(MIN_ORDERS, affordable));
  return [first, ...Array.from({ length: count - 1 }, (_, index) => playOne(index + 1))];
}

const harmIn = ({ blocked, fates, entries }: Ledger): number[] => [
  Number(blocked),
  [...fates.values()].filter(({ fate }) => fate === "lost" || fate === "pending").length,
  [...entries.values()].filter(({ severity }) => severity === "risk").length,
];

/** Negative if the first is worse. */
const byHarm = (a: readonly number[], b: readonly number[]): number =>
  a.reduce((order, figure, index) => order || (b[index] ?? 0) - figure, 0);

/** What happened in each drain order, the worst first. */
export function simulate(setting: Setting, conduct: Conduct): Ledger[] {
  const shrinks = setting.changes.some(({ kind }) => kind === "scale");
  const cluster = new Cluster(setting.census, setting.groupOf);
  const avoid = new Set<string>();
  let best: { ledgers: Ledger[]; harm: number[] } | undefined;
  for (let choice = 0; choice < (shrinks ? MAX_CHOICES : 1); choice++) {
    const ranked = playAll(cluster, setting, { ...conduct, avoid })
      .map((ledger) => ({ ledger, harm: harmIn(ledger) }))
      .sort((a, b) => byHarm(a.harm, b.harm));
    const [ledgers, harm] = [ranked.map(({ ledger }) => ledger), ranked[0]?.harm ?? []];
    if (!best || byHarm(best.harm, harm) < 0) best = { ledgers, harm };

    const known = avoid.size;
    const risks = ledgers.flatMap(({ entries }) => [...entries.values()].filter(({ severity }) => severity === "risk"));
    for (const { pod } of risks.flatMap(({ residents }) => [...residents])) avoid.add(pod.nodeName ?? "");
    if (avoid.size === known) break;
  }
  return best?.ledgers ?? [];
}
