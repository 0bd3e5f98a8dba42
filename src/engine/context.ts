import { homedir } from "node:os";
import { join } from "node:path";
import { type Aws, type AwsSettings, connect } from "../aws/clients.ts";
import type { Kube } from "../kube/client.ts";
import { type Clock, systemClock } from "../model/clock.ts";
import { DaytwoError } from "../model/errors.ts";
import { kubeOf } from "../observe/eks-kube.ts";
import { type FoundCluster, findCluster } from "../observe/find-cluster.ts";
import { Sealer } from "../tasksets/sealing.ts";
import { openSqlite } from "../tasksets/sqlite.ts";
import { Store } from "../tasksets/store.ts";

export interface Settings extends AwsSettings {
  /** Refuse any cluster that is not in this account. */
  readonly account?: string;
  /** Where tasksets are kept. By default `DAYTWO_HOME`, or `daytwo` in the XDG state folder. */
  readonly home?: string;
  readonly clock?: Clock;
}

/** A cluster as a file, a plan or a taskset names it. */
export interface ClusterName {
  readonly name: string;
  readonly region?: string;
  readonly account?: string;
}

/** What the use cases share: the settings, the way to AWS, and a database that is opened only if it is needed. */
export class Context {
  readonly #settings: Settings;
  readonly #home: string;
  #store: Promise<Store> | undefined;
  /** By region, so that an apply signs in once, however often it looks at its cluster. */
  readonly #connections = new Map<string | undefined, Aws>();
  /** By ARN and endpoint, since a cluster that is made again keeps its ARN. */
  readonly #kubes = new Map<string, Kube>();
  readonly sealer: Sealer;

  constructor(settings: Settings = {}) {
    const { DAYTWO_HOME, DAYTWO_KEY, XDG_STATE_HOME } = process.env;
    this.#settings = settings;
    this.#home = settings.home || DAYTWO_HOME || join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "daytwo");
    this.sealer = new Sealer(this.#home, DAYTWO_KEY || undefined);
  }

  store(): Promise<Store> {
    if (process.env.DAYTWO_DATABASE_URL) {
      throw new DaytwoError(
        "DAYTWO_DATABASE_URL is set, but this version keeps tasksets only in DAYTWO_HOME. Unset it.",
      );
    }
    this.#store ??= openSqlite(this.#home).then(
      (db) => new Store(db, this.sealer, this.#settings.clock ?? systemClock),
    );
    return this.#store;
  }

  /** The one way to a cluster, so that nothing acts on a namesake in another account or region. */
  async reach(cluster: ClusterName): Promise<FoundCluster & { readonly aws: Aws; readonly kube: Kube }> {
    const { profile, endpoint } = this.#settings;
    const agreed = (setting: "region" | "account"): string | undefined => {
      const [own, asked] = [cluster[setting], this.#settings[setting]];
      if (own && asked && own !== asked) {
        throw new DaytwoError(
          `${cluster.name} is in ${setting} ${own}, but --${setting} says ${asked}. Correct either.`,
          "refused",
        );
      }
      return own ?? asked;
    };
    const account = agreed("account");
    const region = agreed("region");
    const aws = this.#connections.get(region) ?? (await connect({ profile, endpoint, region }));
    this.#connections.set(region, aws);
    const found = await findCluster(aws, cluster.name, account);
    const key = `${found.identity.arn} ${found.described.endpoint}`;
    const kube = this.#kubes.get(key) ?? kubeOf(aws, found);
    this.#kubes.set(key, kube);
    return { aws, kube, ...found };
  }

  async close(): Promise<void> {
    await this.#store?.then(
      (store) => store.close(),
      () => undefined,
    );
  }
}
