import type { TextMap } from "../../model/desired.ts";

export interface Role {
  readonly arn: string;
  readonly name: string;
  readonly path: string;
  readonly description?: string;
  readonly maxSessionDuration?: number;
  readonly permissionsBoundary?: string;
  /** JSON, as are the inline policies. */
  readonly trustPolicy: string;
  readonly attachedPolicies: Set<string>;
  readonly inlinePolicies: Map<string, string>;
  readonly tags: TextMap;
  readonly createdAt: Date;
  /** When other services first see it, as IAM is eventually consistent. */
  readonly visibleAt: Date;
  /** The region of the cluster file that made it, if one did. */
  readonly seededIn?: string;
}

export interface InstanceProfile {
  readonly arn: string;
  readonly name: string;
  readonly tags: TextMap;
  readonly createdAt: Date;
  readonly visibleAt: Date;
  /** The region of the cluster file that made it, if one did. */
  readonly seededIn?: string;
  role?: Role;
}

export interface OidcProvider {
  /** Without `https://`. */
  readonly url: string;
  readonly clientIds: readonly string[];
  readonly createdAt: Date;
  readonly tags: TextMap;
}
