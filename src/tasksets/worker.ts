import type { Aws } from "../aws/clients.ts";
import { guardedAws } from "../aws/guarded.ts";
import type { Kube } from "../kube/client.ts";
import { guardedKube } from "../kube/guarded.ts";
import type { Gate } from "./gate.ts";
import type { Lease } from "./lease.ts";
import type { Store } from "./store.ts";

/** These are known to reach the taskset's cluster. */
export interface Ways {
  readonly aws: Aws;
  readonly kube: Kube;
  readonly gate: Gate;
}

export interface Worker extends Ways {
  /** Unique to one run of one process. */
  readonly name: string;
  readonly store: Store;
}

type Clients = Pick<Ways, "aws" | "kube">;

export const guarded = <T extends Clients>(ways: T, check: (action: string) => Promise<void>): T => ({
  ...ways,
  aws: guardedAws(ways.aws, check),
  kube: guardedKube(ways.kube, check),
});

/** Ways on which no changing call goes out once the lease is lost, not even the SDK's second attempt at one. */
export const fenced = <T extends Clients>(ways: T, lease: Lease): T => guarded(ways, () => lease.confirm());
