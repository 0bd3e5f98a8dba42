import type { Kysely } from "kysely";
import type { Role } from "../api/access.ts";
import type { FileState } from "../api/syncs.ts";
import type { Context } from "../engine/context.ts";
import type { Tables } from "../tasksets/schema.ts";

// Times are in milliseconds since 1970. `tasksets/server-migrations.ts` makes these tables.

/** A secret, by its `hash`, or an OIDC issuer's tokens, by `issuer` and `trust`. */
export interface TokenRow {
  id: string;
  name: string;
  role: Role;
  /** JSON: patterns of ARNs. Null for every cluster. */
  clusters: string | null;
  hash: string | null;
  issuer: string | null;
  /** JSON. */
  trust: string | null;
  created_by: string;
  created_at: number;
  expires_at: number | null;
  revoked_at: number | null;
}

export interface CredentialsRow {
  name: string;
  profile: string | null;
  role_arn: string | null;
  /** Sealed. */
  external_id: string | null;
  created_by: string;
  created_at: number;
}

export interface ClusterRow {
  arn: string;
  name: string;
  region: string;
  account: string;
  project: string | null;
  /** JSON, without external ids. Null for the server's own identity. */
  sign_in: string | null;
  /** JSON: as it was last read. */
  status: string | null;
  status_at: number | null;
  /** When to read it again. */
  due_at: number;
  created_at: number;
}

export interface PlanRow {
  id: string;
  cluster_arn: string;
  /** The id of the principal who made it. */
  owner: string;
  /** JSON: what a list shows of it. */
  summary: string;
  sealed: string;
  awaits_approval: 0 | 1;
  taskset_id: string | null;
  created_at: number;
  expires_at: number;
}

/** A row that one replica at a time works on. */
export interface Claimable {
  id: string;
  /** Null while it is being worked on, unless it is wanted again, and if there is nothing to do. */
  due_at: number | null;
  worker: string | null;
  lease_until: number | null;
}

/** Its `id` is its name. */
export interface SyncRow extends Claimable {
  /** JSON. */
  settings: string;
  /** The last that was read to the end. */
  commit: string | null;
  error: string | null;
  /** When the last poll began. */
  polled_at: number | null;
  /** When somebody last asked for everything to be checked at once. */
  asked_at: number;
  created_by: string;
  created_at: number;
}

/** An `obstacle` leaves the last sound content and its progress as they are, so that removing it repeats nothing. */
export interface SyncFileRow extends Claimable {
  sync: string;
  path: string;
  /** The one that brought its content or, until it has any, its obstacle. */
  commit: string;
  cluster: string | null;
  obstacle: "broken" | "deleted" | "duplicate" | null;
  cause: string | null;
  /** A digest of all that it asks for. */
  content: string | null;
  /** JSON: a digest of each file that defines the cluster. */
  sources: string | null;
  /** Sealed. */
  bundle: string | null;
  /** New with each change of content, and the idempotency key of that change. */
  change: string | null;
  arn: string | null;
  /** Whether the change is to be applied, needs approval, has had its taskset, or has once been true of the cluster. */
  stage: "apply" | "approve" | "started" | "settled" | null;
  state: FileState | null;
  message: string | null;
  plan_id: string | null;
  plan_digest: string | null;
  taskset_id: string | null;
  /** JSON. */
  drift: string | null;
  /** When the last look at its cluster began, or when it got its obstacle. */
  checked_at: number | null;
}

type ServiceTables = {
  tokens: TokenRow;
  credentials: CredentialsRow;
  clusters: ClusterRow;
  plans: PlanRow;
  syncs: SyncRow;
  sync_files: SyncFileRow;
  facts: { name: string; value: string };
};

export type Database = Kysely<Tables & ServiceTables>;

export const databaseOf = async (context: Context): Promise<Database> =>
  (await context.database()).withTables<ServiceTables>();

export const iso = (time: number): string => new Date(time).toISOString();
export const isoOrNull = (time: number | null): string | null => (time === null ? null : iso(time));
