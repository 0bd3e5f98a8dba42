import { labelOf } from "../../model/selectors.ts";
import type { Node } from "../../model/workloads.ts";

/** Affinity counts a pod until it is gone, spreading until it is told to go, and a budget only while it is Ready. */
export type Who = "all" | "staying" | "healthy";

interface Place {
  readonly node: Node;
}

/** Counts by the value of a node label. A value whose count is zero is not listed. */
class Counts<P extends Place> {
  readonly key: string;
  readonly accepts?: (place: P) => boolean;
  readonly byValue = new Map<string, number>();
  /** Rises whenever a pod that was turned down might now be taken. */
  changes = 0;

  constructor(key: string, accepts?: (place: P) => boolean) {
    this.key = key;
    this.accepts = accepts;
  }

  /** Undefined for a node without the label. */
  at({ node }: Place): number | undefined {
    const value = labelOf(node.labels, this.key);
    return value === undefined ? undefined : (this.byValue.get(value) ?? 0);
  }

  protected add(place: P, amount: number): void {
    const value = labelOf(place.node.labels, this.key);
    if (value === undefined || this.accepts?.(place) === false) return;
    const sum = (this.byValue.get(value) ?? 0) + amount;
    if (sum === 0) this.byValue.delete(value);
    else this.byValue.set(value, sum);
  }
}

/** How many pods there are in each zone, on each node, or the like. */
export class Tally<P extends Place> extends Counts<P> {
  readonly who: Who;
  total = 0;

  constructor(who: Who, key: string, accepts?: (place: P) => boolean) {
    super(key, accepts);
    this.who = who;
  }

  /** Says whether the pod is one that it counts. */
  count({ host, ready, terminating }: { host?: P; ready: boolean; terminating: boolean }, sign: number): boolean {
    if (!host || (terminating && this.who !== "all") || (!ready && this.who === "healthy")) return false;
    this.total += sign;
    this.add(host, sign);
    return true;
  }
}

/** The zones, nodes or the like over which pods are spread. */
export class Domains<P extends Place> extends Counts<P> {
  count(place: P, sign: number): void {
    const before = this.byValue.size;
    this.add(place, sign);
    if (this.byValue.size !== before) this.changes++;
  }
}
