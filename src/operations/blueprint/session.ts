import type { Discovery } from "../../kube/discovery.ts";
import type { BundledAddon, Manifest } from "../../model/blueprint/definition.ts";
import type { Ref } from "../../model/blueprint/inventory.ts";
import type { Placement } from "../../model/blueprint/placement.ts";
import { unlessMissing } from "../../model/trouble.ts";
import type { Memo, TaskContext } from "../framework/task.ts";
import type { SyncInput } from "./input.ts";
import type { Ledger } from "./ledger.ts";

export interface SyncMemo extends Memo {
  /** How many add-ons are installed and healthy. The rest is about the next one, or after the last about removing. */
  readonly done?: number;
  /** Whether its chart is unchanged, and helm need not run. */
  readonly unchanged?: boolean;
  /** The indexes of its manifests that are yet to be applied. */
  readonly left?: readonly number[];
  readonly applied?: boolean;
  /** The furthest that its pods have got, and when it last got further. */
  readonly progress?: number;
  readonly since?: number;
  /** The last helm that was started for it. */
  readonly helm?: { readonly host: string; readonly pid: number };
}

/** What the parts of one move share. */
export interface Session
  extends Pick<TaskContext<SyncInput, SyncMemo>, "aws" | "kube" | "cluster" | "taskset" | "now"> {
  readonly addons: readonly BundledAddon[];
  readonly placement: Placement;
  readonly takeOver: boolean;
  readonly ledger: Ledger;
  readonly discovery: Discovery;
  memo(): SyncMemo;
  /** Adds to the memo. Call it before each changing call: it throws if this worker may no longer make one. */
  note(more?: SyncMemo): Promise<void>;
}

/** Why a part of the sync is not over. With `hopeless`, waiting cannot help. */
export interface Holdup {
  readonly why: string;
  readonly hopeless?: boolean;
}

/** An object as the API server gives it. */
export type Present = Manifest & {
  readonly metadata: { readonly uid?: string; readonly deletionTimestamp?: string; readonly finalizers?: string[] };
  readonly status?: { readonly phase?: string };
};

export const refOf = ({ apiVersion, kind, metadata }: Manifest, namespace: string | undefined): Ref => ({
  apiVersion,
  kind,
  namespace: metadata.namespace || namespace,
  name: metadata.name,
});

export const read = ({ kube }: Session, path: string): Promise<Present | undefined> => unlessMissing(kube.get(path));

/** On what daytwo applies: `created` or `adopted`. Only what still says `created` is ever deleted. */
export const ORIGIN = "daytwo.io/origin";

export const originOf = (present: Present | undefined): string | undefined =>
  present?.metadata.annotations?.[ORIGIN] ?? undefined;

/** The precondition spares an object of the same name that someone has made since it was read. */
export async function remove(session: Session, path: string, { metadata: { uid } }: Present): Promise<void> {
  await session.note();
  await unlessMissing(session.kube.send("DELETE", path, { propagationPolicy: "Background", preconditions: { uid } }));
}

/** It is no part of the inventory, since a namespace is never deleted. */
export async function ensureNamespace(session: Session, name: string): Promise<void> {
  if (await read(session, `/api/v1/namespaces/${name}`)) return;
  await session.note();
  await session.kube.send("POST", "/api/v1/namespaces", { apiVersion: "v1", kind: "Namespace", metadata: { name } });
}

export const TAKE_OVER = "To take it over, set spec.artifact.options.force: true in the Addon.";
