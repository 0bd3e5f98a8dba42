import type { Condition } from "./condition.ts";
import { type Assignment, type Device, EdgeDevice } from "./device.ts";
import { select, systemQueries } from "./query.ts";

export interface Pace {
  /** From a deployment's creation or update until devices get it and it is counted. */
  readonly firstMetricsMs: number;
  /** From then on, its counts are a snapshot that is taken this often. */
  readonly metricsEveryMs: number;
}

interface Aim {
  readonly targets: Condition;
  readonly priority: number;
}

interface Entry extends Assignment {
  aim?: Aim;
  /** Until it is due, the earlier aim and counts stand. */
  pending?: { readonly aim: Aim; readonly due: number };
  counts: Record<string, number>;
  recountAt: number;
}

/** Which device has which deployment. Nothing runs by itself: `advanceTo` works out what the time has brought. */
export class Rollout {
  readonly #pace: Pace;
  readonly #devices = new Map<string, EdgeDevice>();
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  #now = 0;

  constructor(pace: Pace) {
    this.#pace = pace;
  }

  advanceTo(now: number): void {
    const entries = [...this.#entries.values()];
    const dues = new Set(entries.flatMap(({ pending }) => (pending && pending.due <= now ? pending.due : [])));
    for (const due of [...dues].sort((a, b) => a - b)) {
      this.#recountUpTo(due - 1);
      for (const entry of entries) {
        if (entry.pending?.due !== due) continue;
        entry.aim = entry.pending.aim;
        entry.pending = undefined;
        entry.recountAt = due;
      }
      this.#now = due;
      this.#assign();
    }
    this.#recountUpTo(now);
    this.#now = now;
  }

  devices(): EdgeDevice[] {
    return [...this.#devices.values()];
  }

  device(id: string): EdgeDevice | undefined {
    return this.#devices.get(id);
  }

  setDevice(description: Device): void {
    const known = this.#devices.get(description.id);
    if (known) known.redescribe(description, this.#now);
    else this.#devices.set(description.id, new EdgeDevice(description, this.#now));
    this.#assign();
  }

  deploy({ id, content }: Assignment, aim: Aim): void {
    const entry = this.#entries.get(id) ?? { id, content, counts: {}, recountAt: Number.POSITIVE_INFINITY };
    this.#entries.set(id, { ...entry, pending: { aim, due: this.#now + this.#pace.firstMetricsMs } });
  }

  withdraw(id: string): void {
    this.#entries.delete(id);
    this.#assign();
  }

  countsOf(id: string): Record<string, number> {
    return this.#entries.get(id)?.counts ?? {};
  }

  #assign(): void {
    const ranked = [...this.#entries.values()]
      .flatMap(({ id, content, aim }) => (aim ? { id, content, ...aim } : []))
      .reverse()
      .sort((a, b) => b.priority - a.priority);
    for (const device of this.#devices.values()) {
      const aimed = ranked.filter(({ targets }) => targets(device.twin()));
      device.statuses = Object.fromEntries(
        aimed.map(({ id }, rank) => [id, { status: rank ? "Targeted" : "Applied" }]),
      );
      if (aimed[0]) device.give(aimed[0], this.#now);
    }
  }

  /** Nothing has changed since `#now`, so one count stands for all that have fallen due. */
  #recountUpTo(time: number): void {
    const every = Math.max(1, this.#pace.metricsEveryMs);
    const devices = this.devices();
    for (const entry of this.#entries.values()) {
      if (entry.recountAt > time) continue;
      entry.recountAt += (Math.floor((time - entry.recountAt) / every) + 1) * every;
      const queries = Object.entries(systemQueries(entry.id));
      entry.counts = {
        targetedCount: devices.filter(({ statuses }) => Object.hasOwn(statuses, entry.id)).length,
        ...Object.fromEntries(queries.map(([name, query]) => [name, select(query, devices).length])),
      };
    }
  }
}
