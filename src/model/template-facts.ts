import type { Ami } from "./ami.ts";
import type { Machine } from "./live.ts";
import type { Change } from "./plan.ts";

/** A version of the user's own launch template that a managed group is to move to. */
export interface NextVersion {
  readonly machine: Machine;
  /** Set if it names another than the version that the group runs. */
  readonly newInstanceType?: string;
  /** How it differs from the version that the group runs. */
  readonly changes: readonly Change[];
  /** Why EKS would reject it, each as in "a version with a subnet". */
  readonly forbidden: readonly string[];
}

/** What a change to a group's launch template refers to. Each entry is missing where its subject does not exist. */
export interface TemplateFacts {
  /** By id: each image that a group of either kind is to get, and the custom one that it has then or in an upgrade. */
  readonly amis: ReadonlyMap<string, Ami>;
  /** By instance type, for the groups that are to get an image. */
  readonly architectures: ReadonlyMap<string, "arm64" | "x86_64">;
  /** By the group's name. */
  readonly nextVersions: ReadonlyMap<string, NextVersion>;
  /** The ids of those with the tag `kubernetes.io/cluster/NAME`. Read only if a group's security groups change. */
  readonly taggedSecurityGroups: readonly string[];
}
