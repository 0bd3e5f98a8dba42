import type {
  AddonStatus,
  AuthenticationMode,
  CapacityTypes,
  ClusterIssueCode,
  ComputeConfigResponse,
  Insight,
  InsightStatusValue,
  InsightsRefreshStatus,
  NodegroupStatus,
  NodegroupUpdateConfig,
  RemoteAccessConfig,
  SupportType,
  TaintEffect,
  Update,
} from "@aws-sdk/client-eks";
import type { NodeRepairConfig, TextMap } from "../../model/desired.ts";
import type { AutoScalingGroup } from "../autoscaling/records.ts";
import type { StockAmi } from "../catalog/amis.ts";
import type { TemplateVersion } from "../ec2/records.ts";
import type { InstanceProfile, Role } from "../iam/records.ts";
import type { NodeTaint } from "../kubernetes/schemas.ts";
import type { Kubernetes } from "../kubernetes/work.ts";

/** What clusters, node groups and add-ons have in common. */
export interface Resource {
  readonly name: string;
  readonly arn: string;
  readonly createdAt: Date;
  readonly updates: Update[];
  status: NodegroupStatus | AddonStatus;
  modifiedAt: Date;
  tags: TextMap;
}

/** Why work failed. It is an error of an update, or a health issue of something that was being created. */
export interface Failure<Code extends string = string> {
  readonly code: Code;
  readonly message: string;
  readonly resourceIds?: string[];
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: TaintEffect;
}

/** What a node group's nodes start from. Changing any of it rolls them. */
export interface NodeImage {
  readonly minor: number;
  /** Missing when the launch template names a custom image. */
  readonly ami?: StockAmi;
  /** The user's own template. The Auto Scaling group runs EKS's copy of it. */
  readonly template?: TemplateVersion;
}

export interface NodeGroup extends Resource {
  readonly capacityType: CapacityTypes;
  /** Missing when the launch template names the type. */
  readonly instanceTypes?: readonly string[];
  readonly nodeRole: string;
  readonly diskSize?: number;
  readonly remoteAccess?: RemoteAccessConfig;
  /** Holds the sizes and subnets, so that the node group follows whoever scales it. */
  readonly autoScalingGroup: AutoScalingGroup;
  /** What each version of EKS's own template was made from, since nodes of several may run at once. */
  readonly imageHistory: Map<TemplateVersion, NodeImage>;
  image: NodeImage;
  /** Whether its instances are Nodes. They are not until it has been created. */
  joined: boolean;
  /** How far a roll has raised the Auto Scaling group's sizes above the node group's. */
  surge: number;
  labels: TextMap;
  taints: readonly Taint[];
  updateConfig: NodegroupUpdateConfig;
  nodeRepairConfig?: NodeRepairConfig;
  /** With any, a group that is otherwise `ACTIVE` is described as `DEGRADED`. */
  issues: readonly Failure[];
}

export interface Addon extends Resource {
  version: string;
  configurationValues?: string;
  serviceAccountRoleArn?: string;
  issues: readonly Failure[];
}

export interface AddedInsight
  extends Readonly<
    Pick<
      Insight,
      "category" | "description" | "recommendation" | "resources" | "additionalInfo" | "categorySpecificSummary"
    >
  > {
  /** Left out of one that is about no version, such as a misconfiguration. That one is always listed. */
  readonly kubernetesVersion?: string;
  readonly name: string;
  readonly status: InsightStatusValue;
  readonly reason?: string;
}

/** An instance's Node, and what its group last put on it. */
export interface Registration {
  readonly name: string;
  readonly labels: TextMap;
  readonly taints: readonly NodeTaint[];
}

export interface AccessEntry {
  readonly arn: string;
  readonly principalArn: string;
  /** The very role that it was made for, where the sandbox has that. */
  readonly principal?: Role;
  readonly type: string;
  readonly username: string;
  readonly kubernetesGroups: readonly string[];
  readonly tags: TextMap;
  readonly createdAt: Date;
  /** By the policy's ARN. */
  readonly policies: Map<string, { readonly accessScope: object; readonly associatedAt: Date }>;
}

export interface Cluster extends Resource {
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly kubernetes: Kubernetes;
  /** By instance id. */
  readonly registrations: Map<string, Registration>;
  syncingNodes: boolean;
  readonly serviceCidr: string;
  readonly authenticationMode: AuthenticationMode;
  /** By the principal's ARN. */
  readonly accessEntries: Map<string, AccessEntry>;
  /** By role, what is yet to be written to aws-auth. */
  readonly mappingsDue: Map<string, "add" | "remove">;
  /** The account's, by which a node proves its role. */
  readonly instanceProfiles: ReadonlyMap<string, InstanceProfile>;
  /** The user data of its seeded groups, which joins whatever it holds. */
  readonly seededUserData: Set<string>;
  readonly roleArn: string;
  readonly oidcIssuer: string;
  kmsKeyArn?: string;
  readonly vpc: {
    readonly vpcId: string;
    readonly subnetIds: readonly string[];
    readonly securityGroupIds: readonly string[];
    readonly clusterSecurityGroupId: string;
    readonly endpointPublicAccess: boolean;
    readonly endpointPrivateAccess: boolean;
    readonly publicAccessCidrs: readonly string[];
  };
  readonly nodeGroups: Map<string, NodeGroup>;
  readonly deletedGroups: string[];
  readonly addons: Map<string, Addon>;
  /** Add-ons whose Kubernetes objects differ from what EKS would write. */
  readonly editedAddons: Set<string>;
  readonly addedInsights: Set<AddedInsight>;
  minor: number;
  issues: readonly Failure<ClusterIssueCode>[];
  supportType: SupportType;
  /** Auto Mode. It is only reported, and launches nothing. */
  computeConfig?: ComputeConfigResponse;
  insightsRefresh: { readonly status: InsightsRefreshStatus; readonly startedAt: Date; readonly endedAt?: Date };
  insightsRefreshedAt: Date;
}

export function newResource(name: string, arn: string, tags: TextMap, now: Date): Resource {
  return { name, arn, tags, createdAt: now, modifiedAt: now, status: "ACTIVE", updates: [] };
}
