import { remembered } from "../../model/maps.ts";
import type { Kind } from "../census/kinds.ts";
import { NO_STORAGE } from "../census/storage.ts";
import type { Cluster } from "../play/cluster.ts";
import type { Order } from "../play/order.ts";
import type { Host, Tenant } from "../play/parts.ts";
import { type Filter, filterFor } from "./filters.ts";
import { changesAround, type Neighbours, neighboursIn } from "./neighbours.ts";
import type { Standing } from "./node-rules.ts";
import { preemptionsFor } from "./preemption.ts";
import { bestOf } from "./scores.ts";
import { Search } from "./search.ts";

/** The scheduler weighs every node of a cluster up to this size. */
const SMALL_CLUSTER = 100;
/** In a larger one it stops once it has found enough that fit. It looks for more, which costs more than it tells. */
const ENOUGH = 16;

/** How things stood when a pod was last turned down. */
interface Attempt {
  readonly openings: number;
  readonly changes: number;
}

/** Places pods as kube-scheduler does, and keeps those that fit nowhere. */
export class Scheduler {
  readonly waiting = new Set<Tenant>();
  /** By kind, where nothing else tells its pods apart. */
  readonly #refusals = new Map<Tenant | Kind, Attempt>();
  readonly #cluster: Cluster;
  readonly #order: Order;
  readonly #neighboursOf: (kind: Kind) => Neighbours;
  readonly #preempt: (victim: Tenant, by: Tenant) => void;
  readonly #searches = new Map<Standing, Search>();

  constructor(cluster: Cluster, order: Order, preempt: (victim: Tenant, by: Tenant) => void) {
    this.#cluster = cluster;
    this.#order = order;
    this.#neighboursOf = neighboursIn(cluster);
    this.#preempt = preempt;
  }

  filterFor(tenant: Tenant): Filter {
    return filterFor(this.#cluster, tenant, this.#neighboursOf(tenant.kind));
  }

  /** Tries each of these pods once, the highest priority first, and gives those that it placed. */
  schedule(tenants: readonly Tenant[], only?: Host): Tenant[] {
    const placed = tenants
      .toSorted((a, b) => b.kind.priority - a.kind.priority)
      .filter((tenant) => this.#place(tenant, only));
    for (const tenant of placed) this.waiting.delete(tenant);
    return placed;
  }

  #searchFor({ standing }: Neighbours): Search {
    const cluster = this.#cluster;
    return remembered(
      this.#searches,
      standing,
      () => new Search(cluster, standing, this.#order.below(cluster.hosts.length)),
    );
  }

  #place(tenant: Tenant, only?: Host): boolean {
    const cluster = this.#cluster;
    const neighbours = this.#neighboursOf(tenant.kind);
    const alike = tenant.storage === NO_STORAGE && !tenant.pinnedTo && !only ? tenant.kind : tenant;
    const last = this.#refusals.get(alike);
    const now = { openings: cluster.openings.length, changes: changesAround(neighbours) };
    const asBefore = last?.changes === now.changes && tenant.storage.exclusive.length === 0;
    if (asBefore && last.openings === now.openings) return false;

    const few = only ? [only] : asBefore ? [...new Set(cluster.openings.slice(last.openings))] : undefined;
    const hosts = few ?? cluster.hosts;
    const enough = hosts.length > SMALL_CLUSTER ? ENOUGH : Infinity;
    const filter = filterFor(cluster, tenant, neighbours);
    const fitting = few ? few.filter((host) => !filter(host)) : this.#searchFor(neighbours).find(filter, enough);

    let host = this.#order.pick(bestOf(fitting, tenant.kind, neighbours));
    if (!host) {
      const preemption = this.#order.pick(preemptionsFor(cluster, tenant, neighbours, hosts, enough));
      for (const victim of preemption?.victims ?? []) this.#preempt(victim, tenant);
      host = preemption?.host;
    }
    if (host) cluster.bind(tenant, host);
    else this.#refusals.set(alike, now);
    return !!host;
  }
}
