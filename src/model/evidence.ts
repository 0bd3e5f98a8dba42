import type { Access } from "./endpoint-access.ts";
import type { SignIn } from "./sign-in.ts";
import type { UnfinishedRoll } from "./updates.ts";

// What is looked up only because a diff asks for it in a first draft of the plan. The diffs then run again, and judge it.

/** Something that could not be read, and the error's own words. */
export interface Unread {
  readonly unread: string;
}

export const isUnread = (value: unknown): value is Unread =>
  typeof value === "object" && value !== null && "unread" in value;

export interface KmsKey {
  readonly arn: string;
  readonly state: string;
  readonly spec: string;
  readonly usage: string;
}

/** How nodes reach the public endpoint. */
export interface Egress {
  /** Of NAT gateways. */
  readonly gateways: readonly { readonly id: string; readonly address: string }[];
  /** Of nodes that have a public address of their own. */
  readonly instances: readonly { readonly id: string; readonly address: string }[];
  /** Node subnets that send their traffic to something whose address AWS does not tell, such as a transit gateway. */
  readonly opaque: readonly string[];
  /** Node subnets with no route out of the VPC. */
  readonly isolated: readonly string[];
}

export interface EndpointEvidence {
  /** The VPC's DNS attributes that are off. */
  readonly dnsOff: readonly string[] | Unread;
  /** Left out if nodes will use the private endpoint. */
  readonly egress?: Egress | Unread;
  /** By the address that the endpoint's name has on this machine. Undefined if it has none. */
  readonly reachedBy?: "private" | "public";
}

/** What Kubernetes says to the identity in use. Nothing is `missing` for one that has every right asked about. */
export type Admission = { readonly missing: readonly string[] } | (Unread & { readonly isStranger: boolean });

export interface HandEdit {
  /** Such as `ConfigMap kube-system/coredns`. */
  readonly object: string;
  readonly manager: string;
  readonly fields: readonly string[];
}

export interface HelmRelease {
  /** As `NAMESPACE/NAME`. */
  readonly name: string;
  readonly objects: readonly { readonly apiVersion: string; readonly kind: string }[] | Unread;
}

export interface Evidence {
  /** The identity that the cluster is read with. */
  readonly signIn?: SignIn;
  /** Whether anything but that identity's own word says that this is the cluster meant. */
  readonly confirmed?: boolean;
  /** For the rights that every user of daytwo needs, and for those to rewrite Secrets. */
  readonly admission?: Admission;
  readonly secretsAdmission?: Admission;
  /** By the ARN of a key or alias. Undefined for one that does not exist. */
  readonly keys?: ReadonlyMap<string, KmsKey | Unread | undefined>;
  readonly endpoints?: EndpointEvidence;
  /** JSON Schemas by `offerKey(add-on, its version)`. */
  readonly addonSchemas?: ReadonlyMap<string, string | Unread | undefined>;
  /** By add-on, for those that would be overwritten. */
  readonly addonEdits?: ReadonlyMap<string, readonly HandEdit[] | Unread>;
  readonly helmReleases?: readonly HelmRelease[] | Unread;
  /** By name. Undefined for a stack that is gone or may not be read. */
  readonly stackStatuses?: ReadonlyMap<string, string | undefined>;
  /** By managed group. */
  readonly rolls?: ReadonlyMap<string, UnfinishedRoll | Unread | undefined>;
  /** By group: the pods that would lose their node with it. */
  readonly occupants?: ReadonlyMap<string, readonly string[] | Unread>;
}

/** A diff's request for one part of the evidence. */
export interface Inquiry {
  readonly admission?: boolean;
  readonly secretsAdmission?: boolean;
  /** The ARN of a key or alias. */
  readonly key?: string;
  /** What the endpoints would become. */
  readonly access?: Access;
  /** `offerKey(add-on, its version)`. */
  readonly addonSchema?: string;
  readonly addonEdits?: string;
  readonly helmReleases?: boolean;
  readonly stack?: string;
  /** A group's name. */
  readonly occupants?: string;
  readonly roll?: string;
}
