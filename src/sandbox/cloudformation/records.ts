import type { TextMap } from "../../model/desired.ts";

type Status = "CREATE_COMPLETE" | "DELETE_IN_PROGRESS" | "DELETE_FAILED" | "DELETE_COMPLETE";

export interface StackResource {
  readonly type:
    | "AWS::EKS::Cluster"
    | "AWS::EKS::Nodegroup"
    | "AWS::AutoScaling::AutoScalingGroup"
    | "AWS::EC2::LaunchTemplate"
    | "AWS::EC2::SecurityGroup"
    | "AWS::EKS::AccessEntry"
    | "AWS::IAM::InstanceProfile"
    | "AWS::IAM::Role";
  readonly logicalId: string;
  readonly id: string;
  status: Status;
  reason?: string;
}

export interface Stack {
  readonly id: string;
  readonly name: string;
  readonly createdAt: Date;
  readonly tags: TextMap;
  /** A group comes before what it depends on. */
  readonly resources: StackResource[];
  status: Status;
  reason?: string;
  isProtected: boolean;
}
