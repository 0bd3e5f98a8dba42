import type { Aws } from "../aws/clients.ts";
import type { Kube } from "../kube/client.ts";
import { type DaytwoError, unlessExpected } from "../model/errors.ts";
import type { FoundCluster } from "../observe/find-cluster.ts";

/** One region of one account, to read from. */
export interface Site {
  readonly aws: Aws;
  /** Looks things of a kind up through the cache. Other callers may be waiting for `load` too, so it gets its own way. */
  shared<Value>(
    kind: string,
    keys: Iterable<string>,
    load: (aws: Aws, missing: string[]) => Promise<ReadonlyMap<string, Value>>,
  ): Promise<Map<string, Value | undefined>>;
}

/** One cluster, to read from. Its groups can be asked for while it is still being `found`. */
export interface Visit {
  readonly site: Site;
  readonly cluster: string;
  readonly found: Promise<FoundCluster>;
  /** Its own Kubernetes. With `withinMs`, the calls fail after that long. */
  kube(withinMs?: number): Promise<Kube>;
}

/** Collects what could not be read, so that one failed call hides nothing else. */
export class Gaps {
  readonly #reasons = new Map<string, DaytwoError>();

  async or<T>(reading: Promise<T>): Promise<T | undefined> {
    try {
      return await reading;
    } catch (error) {
      unlessExpected(error);
      this.#reasons.set(error.message, error);
      return undefined;
    }
  }

  get errors(): string[] | undefined {
    return this.#reasons.size > 0 ? [...this.#reasons.keys()].sort() : undefined;
  }

  /** For whoever needs all of it. */
  assertNone(): void {
    for (const error of this.#reasons.values()) throw error;
  }
}
