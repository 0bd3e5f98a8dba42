import type { Kysely } from "kysely";
import type { Role } from "../api/access.ts";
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
  /** JSON: what a list shows of it. */
  summary: string;
  sealed: string;
  awaits_approval: 0 | 1;
  taskset_id: string | null;
  created_at: number;
  expires_at: number;
}

type ServiceTables = {
  tokens: TokenRow;
  credentials: CredentialsRow;
  clusters: ClusterRow;
  plans: PlanRow;
  facts: { name: string; value: string };
};

export type Database = Kysely<Tables & ServiceTables>;

export const databaseOf = async (context: Context): Promise<Database> =>
  (await context.database()).withTables<ServiceTables>();

export const iso = (time: number): string => new Date(time).toISOString();
export const isoOrNull = (time: number | null): string | null => (time === null ? null : iso(time));
