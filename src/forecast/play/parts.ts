import type { Node } from "../../model/workloads.ts";
import type { Resident } from "../census/census.ts";
import type { Kind } from "../census/kinds.ts";
import type { Storage } from "../census/storage.ts";

/** A node in one play. */
export interface Host {
  /** Changes whenever `node` does, so that what was worked out for it is not used again. */
  serial: number;
  node: Node;
  readonly group?: string;
  readonly isNew: boolean;
  readonly pods: Tenant[];
  /** By position in `Kinds.resources`. */
  readonly free: number[];
  scoredCpu: number;
  scoredMemory: number;
  attachments: number;
  /** No pod here has a lower one. */
  lowestPriority: number;
  /** It is being drained, is gone, or is no ordinary room. */
  closed: boolean;
}

/** A pod in one play: one of the snapshot's, its replacement, or a DaemonSet's on a new node. */
export interface Tenant {
  readonly kind: Kind;
  /** The snapshot's pod that it is, or stands in for. */
  readonly origin?: Resident;
  readonly storage: Storage;
  readonly startedAt: number;
  /** Both say how it is once it has a node. */
  readonly running: boolean;
  readonly ready: boolean;
  terminating: boolean;
  host?: Host;
  /** The name of the one node that will do. */
  readonly pinnedTo?: string;
}

/** A node as it came, or as it was changed to. It is out of date once the node has another serial. */
export interface Arrival {
  readonly host: Host;
  readonly serial: number;
}
