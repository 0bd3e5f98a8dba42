import type { TextMap } from "../../model/desired.ts";
import type { Architecture } from "../catalog/amis.ts";
import type { TemplateData } from "./template-data.ts";

export interface Subnet {
  readonly id: string;
  readonly vpcId: string;
  readonly zone: string;
  readonly cidr: string;
  readonly public: boolean;
  readonly tags: TextMap;
}

export interface SecurityGroup {
  readonly id: string;
  readonly vpcId: string;
  readonly name: string;
  readonly description: string;
  tags: TextMap;
}

/** An inbound rule that lets another security group in. The sandbox has no other kind. */
export interface GroupRule {
  readonly id: string;
  readonly groupId: string;
  readonly referencedId: string;
  readonly protocol: string;
  readonly fromPort?: number;
  readonly toPort?: number;
}

export interface NetworkInterface {
  readonly id: string;
  readonly subnet: Subnet;
  readonly securityGroupId: string;
}

export interface Image {
  readonly id: string;
  readonly name: string;
  readonly architecture: Architecture;
  readonly owner: "amazon" | "self";
  readonly windows: boolean;
  /** Missing where nothing tells it, as for an image that a file only names. */
  readonly createdAt?: Date;
}

export interface LaunchTemplate {
  readonly id: string;
  readonly name: string;
  readonly createdAt: Date;
  readonly defaultVersion: number;
  readonly tags: TextMap;
  readonly versions: TemplateVersion[];
}

export interface TemplateVersion {
  readonly template: LaunchTemplate;
  readonly number: number;
  readonly description?: string;
  readonly createdAt: Date;
  readonly data: TemplateData;
}

export interface Instance {
  readonly id: string;
  readonly type: string;
  readonly subnet: Subnet;
  readonly privateIp: string;
  readonly spot: boolean;
  readonly launchedFrom: TemplateVersion;
  readonly launchedAt: Date;
  tags: TextMap;
}

/** As the health issue that EKS would show. */
export interface LaunchFailure {
  readonly code: "AsgInstanceLaunchFailures" | "InsufficientFreeAddresses";
  readonly message: string;
  readonly resourceIds?: string[];
}
