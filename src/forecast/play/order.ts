import type { Host, Tenant } from "./parts.ts";

const sizeOf = ({ kind: { spec }, host }: Tenant): number =>
  Math.max(...["cpu", "memory"].map((name) => (spec.requests[name] ?? 0) / (host?.node.allocatable[name] || 1)));

/**
 * Everything that is left to chance in a real drain, settled for one play by its number. The first few plays differ
 * as much as they can, since a large cluster gets no more than those.
 */
export class Order {
  readonly number: number;
  /** Whether each replacement is placed before the next pod is evicted, or all at once. */
  readonly oneByOne: boolean;
  /** Whether an evicted pod is still shutting down, and holding its place, when its replacement is scheduled. */
  readonly lingers: boolean;
  #state: number;

  constructor(number: number) {
    this.number = number;
    this.oneByOne = number % 2 === 0;
    this.lingers = [1, 2].includes(number % 4);
    this.#state = Math.imul(number + 1, 0x9e3779b9);
  }

  /** A whole number below `bound`, from a linear congruential generator's high bits. */
  below(bound: number): number {
    this.#state = Math.imul(this.#state, 1664525) + 1013904223;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * bound);
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const drawn = items.map((item) => ({ item, lot: this.below(2 ** 30) }));
    return drawn.sort((a, b) => a.lot - b.lot).map(({ item }) => item);
  }

  ofHosts(hosts: readonly Host[]): Host[] {
    if (this.number > 1) return this.shuffled(hosts);
    const byName = hosts.toSorted((a, b) => (a.node.name < b.node.name ? -1 : 1));
    return this.number === 0 ? byName : byName.reverse();
  }

  /** Small pods first is the worst for packing, and so comes often. */
  ofTenants(tenants: readonly Tenant[]): Tenant[] {
    const shuffled = this.shuffled(tenants);
    return this.number % 3 === 1 ? shuffled.sort((a, b) => sizeOf(a) - sizeOf(b)) : shuffled;
  }
}
