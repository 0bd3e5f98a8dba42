import type { Cluster } from "../play/cluster.ts";
import type { Arrival, Host } from "../play/parts.ts";
import type { Filter } from "./filters.ts";
import { SELECTED, type Standing, TOLERATED } from "./node-rules.ts";

/** Goes round the nodes for the pods of one set of node rules, and forgets each node that those rules shut out. */
export class Search {
  readonly #arrivals: readonly Arrival[];
  readonly #standing: Standing;
  #round: Arrival[] = [];
  #seen = 0;
  #at: number;

  constructor({ arrivals }: Cluster, standing: Standing, start: number) {
    this.#arrivals = arrivals;
    this.#standing = standing;
    this.#at = start;
  }

  /** The next nodes that pass a filter, from where the last search stopped. */
  find(filter: Filter, enough: number): Host[] {
    if (this.#seen < this.#arrivals.length) this.#round = this.#round.concat(this.#arrivals.slice(this.#seen));
    this.#seen = this.#arrivals.length;
    const round = this.#round;
    const found: Host[] = [];
    const shutOut = new Set<Arrival>();
    let at = this.#at;
    for (let left = round.length; left > 0 && found.length < enough; left--) {
      at = at + 1 < round.length ? at + 1 : 0;
      const arrival = round[at];
      if (!arrival) break;
      const { host, serial } = arrival;
      const admitted = !host.closed && host.serial === serial && (~this.#standing(host) & (SELECTED | TOLERATED)) === 0;
      if (!admitted) shutOut.add(arrival);
      else if (!filter(host)) found.push(host);
    }
    this.#at = at;
    // Sweeping costs as much as going round, so it waits until it is worth that.
    if (shutOut.size * 8 > round.length) this.#round = round.filter((arrival) => !shutOut.has(arrival));
    return found;
  }
}
