import type { LiveManagedGroup } from "./live.ts";

// What might go with a managed node group when it is deleted, and what else depends on that.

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
  /** The node group that eksctl or Rafay made it for. */
  readonly forGroup?: string;
  /** Without those that are deleted. */
  readonly resources: readonly StackResource[];
}

/** A group's role or launch template. */
export interface Shareable {
  /** The value of its `daytwo.io/made-for` tag. */
  readonly madeFor?: string;
  /** Something besides the group that uses it, in words. */
  readonly user?: string;
  /** Why it is not known whether something does. */
  readonly unread?: string;
}

export interface Belongings {
  /** Each is left out if it does not exist. */
  readonly stack?: Stack;
  readonly role?: Shareable;
  readonly template?: Shareable;
  /** The cluster's instances that have the group's role and are in no managed group. */
  readonly selfManagedNodes: readonly string[];
  /** Network interfaces, other than its nodes', that use a security group of the group or its stack. */
  readonly dependants: readonly Dependant[];
}

export interface Dependant {
  readonly id: string;
  readonly securityGroup: string;
  /** Whether that is the stack's, as opposed to the one that EKS made for remote access. */
  readonly ofStack: boolean;
}

/** What a group's belongings are found by. */
export interface GroupReferences {
  readonly name: string;
  readonly roleArn: string;
  readonly templateId?: string;
  readonly stack?: string;
}

export const referencesOf = ({ name, roleArn, launchTemplate, stack }: LiveManagedGroup): GroupReferences => ({
  name,
  roleArn,
  templateId: launchTemplate?.id,
  stack,
});

export const roleNameOf = (arn: string): string => arn.replace(/^.*\//, "");
