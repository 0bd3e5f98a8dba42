import type { Aws } from "../aws/clients.ts";
import type { Kube } from "../kube/client.ts";
import type { Gate } from "./gate.ts";
import type { Store } from "./store.ts";

/** `aws` and `kube` are known to reach the taskset's cluster. */
export interface Worker {
  /** Unique to one run of one process. */
  readonly name: string;
  readonly store: Store;
  readonly aws: Aws;
  readonly kube: Kube;
  readonly gate: Gate;
}
