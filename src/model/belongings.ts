import type { LiveManagedGroup } from "./live.ts";

// What might go with a node group when it is deleted, and what else depends on that.

export interface StackResource {
  /** Such as `AWS::IAM::Role`. */
  readonly type: string;
  readonly id: string;
  /** Why it could not be deleted. */
  readonly failure?: string;
}

export interface Stack {
  readonly id: string;
  readonly name: string;
  readonly status: string;
  readonly reason?: string;
  readonly isProtected: boolean;
  readonly isNested: boolean;
  /** The cluster and the node group that eksctl or Rafay made it for. */
  readonly forCluster?: string;
  readonly forGroup?: string;
  /** Without those that are deleted. */
  readonly resources: readonly StackResource[];
}

/** A group's role, instance profile or launch template. */
export interface Shareable {
  /** The value of its `daytwo.io/made-for` tag. */
  readonly madeFor?: string;
  /** Something besides the group that uses it, in words. */
  readonly user?: string;
  /** Why it is not known whether something does. */
  readonly unread?: string;
}

export interface Belongings {
  readonly references: GroupReferences;
  /** Each is left out if it does not exist. */
  readonly stack?: Stack;
  readonly role?: Shareable & { readonly arn?: string };
  readonly profile?: Shareable;
  readonly template?: Shareable;
  /** The cluster's instances that have the group's role and are in no managed group. */
  readonly selfManagedNodes: readonly string[];
  /** Whether the role has an access entry for nodes. It is read only if there are such instances. */
  readonly hasNodeEntry?: boolean;
  /** Network interfaces other than its nodes', and rules, that use a security group of the group or its stack. */
  readonly dependants: readonly Dependant[];
}

export interface Dependant {
  readonly id: string;
  /** For a rule, the security group that has it. */
  readonly ruleOf?: string;
  readonly securityGroup: string;
  /** Whether that is the stack's, as opposed to the one that EKS made for remote access. */
  readonly ofStack: boolean;
}

/** What a group's belongings are found by. */
export interface GroupReferences {
  readonly name: string;
  readonly roleArn?: string;
  readonly templateId?: string;
  readonly stack?: string;
  /** Of a self-managed group, both by name. */
  readonly scalingGroup?: string;
  readonly profile?: string;
}

/** What half-done deletions have left of groups that are gone. */
export interface Remains {
  readonly found: readonly Belongings[];
  /** Why some could not be looked for. */
  readonly unread: readonly string[];
}

export const idsIn = (stack: Stack | undefined, type: string): string[] =>
  stack?.resources.flatMap((resource) => (resource.type === type && resource.id) || []) ?? [];

export const referencesOf = ({ name, roleArn, launchTemplate, stack }: LiveManagedGroup): GroupReferences => ({
  name,
  roleArn,
  templateId: launchTemplate?.id,
  stack,
});

export const roleNameOf = (arn: string): string => arn.replace(/^.*\//, "");
