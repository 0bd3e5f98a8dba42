// What each of eksctl's `iam.withAddonPolicies` gives a node role. daytwo refuses those that are in neither table.

/** By the name of a policy that AWS manages. */
export const MANAGED_POLICIES: Readonly<Record<string, string>> = {
  cloudWatch: "CloudWatchAgentServerPolicy",
  ebs: "service-role/AmazonEBSCSIDriverPolicy",
  efs: "service-role/AmazonEFSCSIDriverPolicy",
  fsx: "AmazonFSxFullAccess",
  imageBuilder: "AmazonEC2ContainerRegistryPowerUser",
  xRay: "AWSXRayDaemonWriteAccess",
};

const DNS_RECORDS = ["route53:ChangeResourceRecordSets", "route53:ListResourceRecordSets", "route53:ListHostedZones"];

/** By the actions of an inline policy. */
export const INLINE_ACTIONS: Readonly<Record<string, readonly string[]>> = {
  autoScaler: [
    "autoscaling:DescribeAutoScalingGroups",
    "autoscaling:DescribeAutoScalingInstances",
    "autoscaling:DescribeLaunchConfigurations",
    "autoscaling:DescribeScalingActivities",
    "autoscaling:DescribeTags",
    "autoscaling:SetDesiredCapacity",
    "autoscaling:TerminateInstanceInAutoScalingGroup",
    "ec2:DescribeImages",
    "ec2:DescribeInstanceTypes",
    "ec2:DescribeLaunchTemplateVersions",
    "ec2:GetInstanceTypesFromInstanceRequirements",
    "eks:DescribeNodegroup",
  ],
  certManager: [...DNS_RECORDS, "route53:GetChange", "route53:ListHostedZonesByName"],
  externalDNS: [...DNS_RECORDS, "route53:ListTagsForResource", "route53:ListTagsForResources"],
};
