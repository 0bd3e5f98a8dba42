import { groupBy, remembered } from "../../model/maps.ts";
import type { Owner } from "../../model/workloads.ts";
import type { Resident } from "../census/census.ts";
import { isDaemon, type Workload } from "../census/kinds.ts";
import { NO_STORAGE } from "../census/storage.ts";
import type { Gate } from "../census/webhooks.ts";
import { budgetOverridden } from "../findings/budgets.ts";
import { losses } from "../findings/losses.ts";
import { notes } from "../findings/notes.ts";
import { unplaced } from "../findings/unplaced.ts";
import { backendsLost } from "../findings/webhooks.ts";
import { barringTaint, selects } from "../scheduler/node-rules.ts";
import { Scheduler } from "../scheduler/scheduler.ts";
import type { Cluster } from "./cluster.ts";
import { Controllers, isSurplus } from "./controllers.ts";
import { guardsOn } from "./eviction.ts";
import { type Incident, Ledger } from "./ledger.ts";
import type { Order } from "./order.ts";
import type { Host, Tenant } from "./parts.ts";

/** One run of events: pods go, their owners replace them, and the scheduler places the replacements. */
export class Play {
  readonly cluster: Cluster;
  readonly order: Order;
  readonly ledger = new Ledger();
  readonly scheduler: Scheduler;
  readonly #controllers: Controllers;
  #leaving: Tenant[] = [];
  /** The last backend to go, of each webhook that has been left with none. */
  readonly #lastBackends = new Map<Gate, Resident | undefined>();

  constructor(cluster: Cluster, order: Order) {
    this.cluster = cluster;
    this.order = order;
    this.#controllers = new Controllers(cluster, this.ledger, order);
    this.scheduler = new Scheduler(cluster, order, (victim, by) => {
      this.ledger.report(victim.origin, notes.preempted);
      this.oust(victim, `preempted by ${by.kind.workload.name}`);
      cluster.unbind(victim);
    });
    for (const tenant of cluster.unscheduled) {
      const { hasSchedulingGates, hasResourceClaims, schedulerName } = tenant.kind.spec;
      // One that waits for a reason which is not modelled would be placed here, and count as Ready.
      const beyondUs =
        hasSchedulingGates ||
        hasResourceClaims ||
        schedulerName !== "default-scheduler" ||
        tenant.storage.unseen.length > 0;
      if (!beyondUs) this.scheduler.waiting.add(tenant);
    }
  }

  /** Tells a pod to go. It is gone after the next `settle`. */
  evict(tenant: Tenant, how: string): void {
    const { cluster, ledger } = this;
    const { origin, kind, ready } = tenant;
    if (tenant.terminating) return;
    cluster.terminate(tenant);
    this.#leaving.push(tenant);
    if (!origin || isSurplus(origin)) return;
    ledger.displaced.add(origin);
    remembered(ledger.leastReady, kind.workload, () => Infinity);
    ledger.befall(origin, "moves", `it is ${how}, and its replacement finds room`);
    this.#controllers.notice(tenant);
    if (!ready) return;
    if (kind.reference && cluster.healthy(kind.workload.kinds) === 0) ledger.report(origin, notes.briefOutage);
    for (const gate of cluster.census.gates) {
      if (gate.backends?.includes(kind) && cluster.healthy(gate.backends) === 0) this.#lastBackends.set(gate, origin);
    }
  }

  /** Takes a pod away without asking its budget. */
  oust(tenant: Tenant, how: string): void {
    const counted = tenant.ready && !tenant.terminating;
    this.evict(tenant, how);
    const broken = guardsOn(this.cluster, tenant).find(({ kinds, desired }) => this.cluster.healthy(kinds) < desired);
    if (counted && broken) this.ledger.report(tenant.origin, budgetOverridden(broken, how));
  }

  /** Places the replacements of what was just evicted, and leaves the pods that were waiting already. */
  replace(): void {
    if (!this.order.lingers) this.#release();
    const made = this.#controllers.replace();
    for (const tenant of made) this.scheduler.waiting.add(tenant);
    this.scheduler.schedule(made);
  }

  /** Lets everything happen that happens by itself. */
  settle(): void {
    this.replace();
    do {
      for (const job of this.#controllers.failedJobs.splice(0)) this.#abandon(job);
      this.#release();
      for (const tenant of this.#controllers.replace()) this.scheduler.waiting.add(tenant);
    } while (this.scheduler.schedule([...this.scheduler.waiting]).length > 0);
  }

  /** Gives a new node its static pods and its DaemonSets' pods. */
  furnish(host: Host, mirrors: readonly Tenant[]): void {
    const { cluster, scheduler } = this;
    const fresh = { storage: NO_STORAGE, startedAt: Infinity, running: true, ready: true };
    for (const { kind } of mirrors) cluster.bind(cluster.create({ ...fresh, kind }), host);
    const daemons = cluster.census.daemons
      .filter(({ rules }) => selects(rules, host.node) && !barringTaint(rules, host.node))
      .map(({ kind }) => cluster.create({ ...fresh, kind }));
    scheduler.schedule(daemons, host);
    for (const { kind } of daemons.filter((tenant) => !tenant.host)) {
      this.ledger.report(cluster.census.residentsOf(kind)[0], notes.daemonLeftOut);
    }
  }

  /** The replacements that are waiting for a node, of pods that had one and that the change has touched. */
  unplaced(): Tenant[] {
    const { displaced, drained } = this.ledger;
    const touched = (origin: Resident): boolean =>
      displaced.has(origin) || (origin.pod.terminating && drained.includes(origin.pod.nodeName ?? ""));
    return [...this.scheduler.waiting].filter(({ origin }) => origin?.node !== undefined && touched(origin));
  }

  /** Why a waiting pod fits nowhere. */
  explain(tenant: Tenant): Incident {
    return unplaced(tenant, this.cluster.hosts, this.scheduler.filterFor(tenant), this.cluster.census.kinds.resources);
  }

  /** Notes how many Ready pods each touched workload has now. */
  countReady(): void {
    const { ledger, cluster } = this;
    for (const [workload, least] of ledger.leastReady) {
      ledger.leastReady.set(workload, Math.min(least, cluster.healthy(workload.kinds)));
    }
  }

  /** Reports what is still wrong now that things have settled. */
  review(): void {
    const { ledger, cluster } = this;
    this.#controllers.review();
    for (const [workload, tenants] of groupBy(this.unplaced(), ({ kind }) => kind.workload)) {
      let explained: { by: Tenant; incident: Incident } | undefined;
      for (const tenant of tenants.slice(this.#standIns(workload, tenants))) {
        const alike = explained?.by.kind === tenant.kind && explained.by.storage === tenant.storage;
        if (!explained || !alike) explained = { by: tenant, incident: this.explain(tenant) };
        ledger.report(tenant.origin, explained.incident, "pending");
      }
    }
    for (const gate of cluster.census.gates) {
      const { backends = [] } = gate;
      const forGood = cluster.healthy(backends) === 0;
      // A DaemonSet's pods go with their nodes, and are never evicted.
      const once = forGood
        ? backends.flatMap(cluster.census.residentsOf).find(({ pod }) => pod.ready && !pod.terminating)
        : undefined;
      ledger.report(this.#lastBackends.get(gate) ?? once, backendsLost(gate, forGood));
    }
    this.countReady();
  }

  /** A pod that was Pending before, and has taken the room of a sibling's replacement, leaves nobody worse off. */
  #standIns({ kinds }: Workload, waiting: readonly Tenant[]): number {
    if (kinds.some((kind) => kind.owner?.statefulSet || isDaemon(kind))) return 0;
    const placed = this.cluster.tenantsOf(kinds).filter(({ origin }) => origin && origin.node === undefined);
    return placed.filter(({ ready }) => ready || !waiting.some(({ origin }) => origin?.pod.ready)).length;
  }

  #release(): void {
    for (const tenant of this.#leaving) this.cluster.unbind(tenant);
    this.#leaving = [];
  }

  /** A Job that fails takes all of its pods away, wherever they are. */
  #abandon(job: Owner): void {
    const kinds = this.cluster.census.kinds.all.filter(({ owner }) => owner === job);
    const waiting = [...this.scheduler.waiting].filter(({ kind }) => kind.owner === job);
    for (const tenant of [...this.cluster.tenantsOf(kinds), ...waiting]) {
      this.scheduler.waiting.delete(tenant);
      this.cluster.unbind(tenant);
      if (tenant.origin?.node !== undefined) this.ledger.report(tenant.origin, losses.jobFails(job), "lost");
    }
  }
}
