import { remembered } from "../../model/maps.ts";
import type { Node } from "../../model/workloads.ts";
import { type Census, isAboutGone, isFinished } from "../census/census.ts";
import { isDaemon, type Kind } from "../census/kinds.ts";
import { isVirtual } from "../labels.ts";
import type { Arrival, Host, Tenant } from "./parts.ts";
import { Domains, Tally, type Who } from "./tally.ts";

const copyOf = (host: Host): Host => ({ ...host, pods: [...host.pods], free: [...host.free] });

/** The nodes and pods of one play, with counts that follow them. */
export class Cluster {
  readonly census: Census;
  readonly hosts: Host[] = [];
  /** The snapshot's pods that have no node yet. */
  readonly unscheduled: Tenant[] = [];
  /** Each node that came, changed or lost a pod, in order. Only there can a waiting pod newly fit. */
  readonly openings: Host[] = [];
  readonly arrivals: Arrival[] = [];
  readonly heldClaims = new Map<string, number>();
  lowestPriority = Infinity;
  #serials = 0;
  #trying = false;
  /** By kind. One that has gone stays listed, without a host. */
  readonly #tenants: Tenant[][];
  readonly #watchers: (Tally<Host>[] | undefined)[];
  readonly #tallies = new Map<readonly Kind[], Tally<Host>[]>();
  readonly #domains: Domains<Host>[] = [];
  readonly #start: {
    readonly hosts: readonly (readonly [Host, Host])[];
    readonly tenants: readonly number[];
    readonly heldClaims: readonly (readonly [string, number])[];
    readonly lowestPriority: number;
  };

  constructor(census: Census, groupOf: (node: Node) => string | undefined) {
    this.census = census;
    this.#tenants = census.kinds.all.map(() => []);
    this.#watchers = census.kinds.all.map(() => undefined);
    for (const node of census.workloads.nodes) this.add(node, groupOf(node), false);
    for (const origin of census.residents) {
      const { pod, kind, storage, node } = origin;
      const waiting = pod.nodeName === undefined;
      if (
        isFinished(pod) ||
        isAboutGone(origin, census.workloads) ||
        (waiting && (pod.terminating || isDaemon(kind)))
      ) {
        continue;
      }
      const ready = waiting ? census.boots(origin) === true : pod.ready;
      const running = waiting || pod.phase !== "Pending";
      const tenant = this.create({ kind, origin, storage, startedAt: pod.startedAt ?? Infinity, running, ready });
      tenant.terminating = pod.terminating;
      const host = this.hosts[node ?? -1];
      if (host) this.bind(tenant, host);
      else if (waiting) this.unscheduled.push(tenant);
    }
    this.#start = {
      hosts: this.hosts.map((host) => [host, copyOf(host)]),
      tenants: this.#tenants.map(({ length }) => length),
      heldClaims: [...this.heldClaims],
      lowestPriority: this.lowestPriority,
    };
  }

  /** Puts everything back as the snapshot has it, which is much quicker than building it again. */
  rewind(): void {
    const { hosts, tenants, heldClaims, lowestPriority } = this.#start;
    for (const list of [this.hosts, this.openings, this.arrivals, this.#domains]) list.length = 0;
    this.#watchers.fill(undefined);
    this.#tallies.clear();
    for (const [id, list] of this.#tenants.entries()) list.length = tenants[id] ?? 0;
    for (const tenant of this.unscheduled) Object.assign(tenant, { host: undefined, terminating: false });
    for (const [host, before] of hosts) {
      this.hosts.push(Object.assign(host, copyOf(before)));
      this.arrivals.push({ host, serial: host.serial });
      for (const tenant of host.pods) {
        tenant.host = host;
        tenant.terminating = !!tenant.origin?.pod.terminating;
      }
    }
    this.#serials = hosts.length;
    this.heldClaims.clear();
    for (const [claim, count] of heldClaims) this.heldClaims.set(claim, count);
    this.lowestPriority = lowestPriority;
  }

  create({ kind, origin, storage, startedAt, running, ready, pinnedTo }: Omit<Tenant, "terminating">): Tenant {
    const tenant = { kind, origin, storage, startedAt, running, ready, pinnedTo, terminating: false, host: undefined };
    this.#tenants[kind.id]?.push(tenant);
    return tenant;
  }

  /** Those that have a node. */
  tenantsOf(kinds: readonly Kind[]): Tenant[] {
    return kinds.flatMap(({ id }) => this.#tenants[id]?.filter(({ host }) => host) ?? []);
  }

  add(node: Node, group: string | undefined, isNew = true): Host {
    const host: Host = {
      serial: this.#serials++,
      node,
      group,
      isNew,
      pods: [],
      free: this.census.kinds.resources.map((name) => node.allocatable[name] ?? 0),
      scoredCpu: 0,
      scoredMemory: 0,
      attachments: 0,
      lowestPriority: Infinity,
      closed: !node.ready || isVirtual(node),
    };
    this.hosts.push(host);
    this.#countHost(host, 1);
    return host;
  }

  /** Whatever is still on the node goes with it. */
  remove(host: Host): void {
    host.closed = true;
    for (const tenant of [...host.pods]) this.unbind(tenant);
    this.#countHost(host, -1);
    this.hosts.splice(this.hosts.indexOf(host), 1);
  }

  update(host: Host, changes: Partial<Node>): void {
    this.#countHost(host, -1);
    host.node = { ...host.node, ...changes };
    host.serial = this.#serials++;
    this.#countHost(host, 1);
  }

  bind(tenant: Tenant, host: Host): void {
    tenant.host = host;
    host.pods.push(tenant);
    host.lowestPriority = Math.min(host.lowestPriority, tenant.kind.priority);
    this.lowestPriority = Math.min(this.lowestPriority, tenant.kind.priority);
    this.#occupy(tenant, host, 1);
  }

  unbind(tenant: Tenant): void {
    const { host } = tenant;
    if (!host) return;
    this.#occupy(tenant, host, -1);
    host.pods.splice(host.pods.indexOf(tenant), 1);
    tenant.host = undefined;
    if (!this.#trying && !host.closed) this.openings.push(host);
  }

  /** It keeps its room until it is unbound, but no longer counts as healthy, or for spreading. */
  terminate(tenant: Tenant): void {
    this.#countTenant(tenant, -1);
    tenant.terminating = true;
    this.#countTenant(tenant, 1);
  }

  /** For a look at what would be. `attempt` has to put back every pod that it unbinds. */
  trying<T>(attempt: () => T): T {
    this.#trying = true;
    const result = attempt();
    this.#trying = false;
    return result;
  }

  tally(kinds: readonly Kind[], who: Who, topologyKey = "", accepts?: (host: Host) => boolean): Tally<Host> {
    const tallies = remembered(this.#tallies, kinds, () => []);
    const known = tallies.find((each) => each.who === who && each.key === topologyKey && each.accepts === accepts);
    if (known) return known;
    const tally = new Tally(who, topologyKey, accepts);
    tallies.push(tally);
    for (const { id } of kinds) {
      for (const tenant of this.#tenants[id] ?? []) tally.count(tenant, 1);
      this.#watchers[id] ??= [];
      this.#watchers[id].push(tally);
    }
    return tally;
  }

  healthy(kinds: readonly Kind[]): number {
    return this.tally(kinds, "healthy").total;
  }

  domains(topologyKey: string, accepts: (host: Host) => boolean): Domains<Host> {
    const domains = new Domains(topologyKey, accepts);
    for (const host of this.hosts) domains.count(host, 1);
    this.#domains.push(domains);
    return domains;
  }

  #occupy(tenant: Tenant, host: Host, sign: number): void {
    const { kind, storage } = tenant;
    for (const { resource, amount } of kind.demand) host.free[resource] = (host.free[resource] ?? 0) - sign * amount;
    host.scoredCpu += sign * (kind.spec.scoredRequests.cpu ?? 0);
    host.scoredMemory += sign * (kind.spec.scoredRequests.memory ?? 0);
    host.attachments += sign * storage.attachments.length;
    for (const claim of storage.exclusive) this.heldClaims.set(claim, (this.heldClaims.get(claim) ?? 0) + sign);
    this.#countTenant(tenant, sign);
  }

  #countTenant(tenant: Tenant, sign: number): void {
    const tallies = this.#watchers[tenant.kind.id];
    if (tallies) for (const tally of tallies) if (tally.count(tenant, sign) && !this.#trying) tally.changes++;
  }

  #countHost(host: Host, sign: number): void {
    for (const domains of this.#domains) domains.count(host, sign);
    for (const tenant of host.pods) this.#countTenant(tenant, sign);
    if (sign < 0) return;
    this.openings.push(host);
    this.arrivals.push({ host, serial: host.serial });
  }
}
