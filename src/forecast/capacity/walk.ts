import type { GroupDefinition, NodeChange } from "../../model/node-change.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import { type Bound, loadOf, type Machine, type Machines, peakOf } from "./machines.ts";

// Plays the changes in order, and notes each moment at which EC2 is asked for something.

/** The machines of each group, by name. */
type Fleet = ReadonlyMap<string, readonly Machine[]>;

export interface Moment {
  /** How much more of a pool is in use just before it than today. `most` counts what may run alongside. */
  taken(pool: string, bound: Bound): number;
  /** The groups that may be at their peak too. */
  readonly alongside: readonly string[];
}

export interface Launch extends Moment, Readonly<Record<Bound, readonly Machine[]>> {
  readonly kind: "create" | "scale" | "roll" | "replace";
  readonly group: GroupDefinition;
  /** How many nodes the group has then, with those of its bridge. */
  readonly peak: number;
  /** What it could launch, by subnet. */
  readonly candidates: ReadonlyMap<string, Machine>;
}

export function walk(
  cloud: CloudFacts,
  changes: readonly NodeChange[],
  machines: Machines,
): { launches: Launch[]; upgrades: Moment[] } {
  const groups = new Map(cloud.groups.map((group) => [group.name, group]));
  const today: Fleet = new Map(cloud.groups.map((group) => [group.name, machines.running(group)]));
  const fleet = new Map(today);
  /** Every set of machines that a group has at some time. It is whole once the walk has ended. */
  const history = new Map([...today].map(([name, running]) => [name, [running]]));
  const launches: Launch[] = [];
  const upgrades: Moment[] = [];

  const machinesOf = (name: string): readonly Machine[] => fleet.get(name) ?? [];
  function become(name: string, running: readonly Machine[]): void {
    fleet.set(name, running);
    history.set(name, [...(history.get(name) ?? []), running]);
  }

  function moment(alongside: readonly string[] = []): Moment {
    const then: Fleet = new Map(fleet);
    const heldBy = (name: string, pool: string, bound: Bound): number => {
      const states = bound === "most" && alongside.includes(name) ? history.get(name) : [then.get(name) ?? []];
      return Math.max(0, ...(states ?? []).map((running) => loadOf(running, pool, bound)));
    };
    return {
      alongside,
      taken: (pool, bound) =>
        [...history.keys()].reduce(
          (sum, name) => sum + heldBy(name, pool, bound) - loadOf(today.get(name) ?? [], pool, bound),
          0,
        ),
    };
  }

  /** Adds machines to a group, evening out its zones from `beside` on, and returns them. */
  function launch(
    change: Extract<NodeChange, { kind: Launch["kind"] }>,
    group: GroupDefinition,
    count: number,
    beside: readonly Machine[],
  ): readonly Machine[] {
    const running = machinesOf(group.name);
    const candidates = machines.candidates(group);
    const now = moment();
    const free = new Map(group.subnets.map((id) => [id, (cloud.subnets[id]?.free ?? 0) - now.taken(id, "most")]));
    // A roll needs a new node in each zone that has an old one.
    const occupied = change.kind === "roll" && count > 0 ? [...new Set(running.map(({ zone }) => zone))] : [];
    const most = spread(candidates, free, { count, first: occupied, beside });
    // EKS waits for all of those, and daytwo for one at a time.
    const least = change.kind === "roll" ? most.slice(0, group.managed ? occupied.length : 1) : most;
    const peak = (change.kind === "roll" ? group.size : running.length) + count;
    launches.push({ ...moment(change.alongside), kind: change.kind, group, peak, candidates, least, most });
    become(group.name, [...running, ...most]);
    return most;
  }

  for (const change of changes) {
    if (change.kind === "upgrade-control-plane") {
      upgrades.push(moment());
      continue;
    }
    const { group: name } = change;
    const group = ("definition" in change && change.definition) || groups.get(name);
    if (!group) continue;
    const running = machinesOf(name);
    groups.set(name, group);
    if (change.kind === "create") launch(change, group, group.size, []);
    else if (change.kind === "delete") become(name, []);
    else if (change.kind === "configure") {
      groups.set(name, { ...group, updateConfig: change.updateConfig ?? group.updateConfig });
    } else if (change.kind === "scale") {
      groups.set(name, { ...group, size: change.desired });
      if (change.desired > running.length) launch(change, group, change.desired - running.length, running);
      else become(name, thinned(running, change.desired));
    } else if (change.kind === "replace") {
      // The bridge comes up beside the old group, and then the new group beside the bridge.
      become(name, launch(change, group, group.size, []));
      become(name, launch(change, group, group.size, []));
    } else if (change.underWay) become(name, thinned(running, group.size));
    else if (group.size > 0) {
      launch(change, group, peakOf(group, cloud) - group.size, []);
      become(name, running);
    }
  }
  return { launches, upgrades };
}

/** As Auto Scaling places instances: in the zone with the fewest, and there in the subnet with the most room. */
function spread(
  candidates: ReadonlyMap<string, Machine>,
  free: Map<string, number>,
  { count, first, beside }: { count: number; first: readonly string[]; beside: readonly Machine[] },
): Machine[] {
  const inZone = new Map<string, number>();
  const add = ({ zone }: Machine): unknown => inZone.set(zone, (inZone.get(zone) ?? 0) + 1);
  beside.forEach(add);
  const placed: Machine[] = [];
  while (placed.length < count) {
    const rank = ({ zone }: Machine): number => (zone === first[placed.length] ? -1 : (inZone.get(zone) ?? 0));
    const [best] = [...candidates].sort(
      ([a, x], [b, y]) => rank(x) - rank(y) || (free.get(b) ?? 0) - (free.get(a) ?? 0),
    );
    if (!best) break;
    const [subnet, machine] = best;
    free.set(subnet, (free.get(subnet) ?? 0) - (machine.most[subnet] ?? 0));
    add(machine);
    placed.push(machine);
  }
  return placed;
}

/** What is left when the fullest zones give up machines first. */
function thinned(running: readonly Machine[], size: number): Machine[] {
  const seen = new Map<string, number>();
  const ranked = running.map((machine) => {
    const rank = seen.get(machine.zone) ?? 0;
    seen.set(machine.zone, rank + 1);
    return { machine, rank };
  });
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .slice(0, size)
    .map(({ machine }) => machine);
}
