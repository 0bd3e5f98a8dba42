import { z } from "zod";
import { taints } from "./taints.ts";
import { arn, instanceType, kubernetesVersion, labels, tags, zones } from "./vocabulary.ts";
import { list, object, refine, scalar } from "./yaml/readers.ts";
import {
  count,
  decimal,
  each,
  flag,
  freeForm,
  keys,
  matching,
  misplaced,
  oneOf,
  script,
  text,
  texts,
  unmanaged,
  unmanagedKeys,
} from "./yaml/values.ts";

// Every key of a node group, in eksctl's and Rafay's dialects together.

const AMI_FAMILIES = [
  "AmazonLinux2023",
  "AmazonLinux2",
  "Bottlerocket",
  "BottlerocketFips",
  ...["1804", "2004", "2204", "2404", "2604"].flatMap((release) => [`Ubuntu${release}`, `UbuntuPro${release}`]),
  ...["2019", "2022", "2025"].flatMap((year) => [
    `WindowsServer${year}CoreContainer`,
    `WindowsServer${year}FullContainer`,
  ]),
  "WindowsServer1909CoreContainer",
  "WindowsServer2004CoreContainer",
  "WindowsServer20H2CoreContainer",
];

const ami = scalar(
  z
    .string()
    .toLowerCase()
    .regex(/^(ami-[\w-]+|auto|auto-ssm|ssm|static)$/, "is not an image. Write an id that starts with ami-, or auto.")
    .transform((image) => (image.startsWith("ami-") ? image : "auto")),
);

const releaseVersion = scalar(
  z
    .string()
    .toLowerCase()
    .regex(
      /^(latest|\d+\.\d+\.\d+-[0-9a-f]{7,8}|1\.\d+-\d{4}\.\d\d\.\d\d)$/,
      "is not an AMI release. Write one such as 1.33.5-20251103, or 1.50.0-5d8e2f1a for Bottlerocket.",
    ),
);

/** eksctl's examples have other words for two of EKS's actions. */
const repairAction = refine(oneOf(["Replace", "Reboot", "NoAction", "Terminate", "Restart"]), (action): string =>
  action === "Terminate" ? "Replace" : action === "Restart" ? "Reboot" : action,
);

export const GROUP_NAME: RegExp = /^[0-9A-Za-z][\w.-]{0,254}$/;
const percentage = count(1, 100);

const commonShape = {
  name: matching(GROUP_NAME, "is not a node group name. Use letters, digits, hyphens and underscores."),
  version: kubernetesVersion,
  ami,
  amiFamily: oneOf(AMI_FAMILIES),
  instanceType,
  desiredCapacity: count(0),
  minSize: count(0),
  maxSize: count(0),
  scalingConfig: misplaced("this is the EKS API's form. Put desiredCapacity, minSize and maxSize on the group itself."),
  labels,
  taints,
  tags,
  propagateASGTags: flag,
  privateNetworking: flag,
  availabilityZones: zones,
  subnets: texts,
  securityGroups: object({ attachIDs: texts, ...unmanagedKeys("withShared withLocal") }),
  iam: object({
    instanceRoleARN: arn,
    instanceRoleName: matching(/^[\w+=,.@-]{1,64}$/, "is not a role name. Use at most 64 letters, digits and _+=,.@-"),
    instanceRolePermissionsBoundary: arn,
    attachPolicyARNs: list(arn),
    attachPolicy: freeForm,
    withAddonPolicies: object(
      each(
        `albIngress appMesh appMeshPreview autoScaler awsLoadBalancerController certManager cloudWatch ebs efs
        externalDNS fsx imageBuilder xRay`,
        flag,
      ),
    ),
    instanceProfileARN: text,
  }),
  // Older versions of eksctl write 0 for the image's own size.
  volumeSize: refine(count(0, 65_536), (size) => size || undefined),
  volumeType: oneOf(["gp2", "gp3", "io1", "io2", "sc1", "st1", "standard"]),
  volumeIOPS: count(0),
  volumeThroughput: count(0),
  volumeEncrypted: flag,
  volumeKmsKeyID: text,
  disableIMDSv1: flag,
  disablePodIMDS: flag,
  ebsOptimized: flag,
  enableDetailedMonitoring: flag,
  instanceName: text,
  instancePrefix: text,
  maxPodsPerNode: count(0),
  preBootstrapCommands: list(script),
  overrideBootstrapCommand: script,
  bottlerocket: object({ enableAdminContainer: flag, settings: freeForm }),
  ssh: unmanaged(keys("allow enableSsm publicKey publicKeyName publicKeyPath sourceSecurityGroupIds")),
  // Rafay spells it vCpus.
  instanceSelector: unmanaged(keys("allow cpuArchitecture deny gpus memory neuron_devices vCpus vCPUs")),
  ...unmanagedKeys(
    `additionalVolumes asgSuspendProcesses capacityReservation connectionTracking efaEnabled instanceMarketOptions
    outpostARN placement volumeName`,
  ),
};

export const managedShape = {
  ...commonShape,
  releaseVersion,
  instanceTypes: list(instanceType),
  spot: flag,
  launchTemplate: object(
    {
      id: matching(/^lt-\w+$/, "is not a launch template id. Write one that starts with lt-."),
      version: matching(/^[1-9]\d*$/, "is not a launch template version. Write a number from 1 up."),
    },
    ["id"],
  ),
  updateConfig: object({ maxUnavailable: count(1, 100), maxUnavailablePercentage: percentage }),
  nodeRepairConfig: object({
    enabled: flag,
    maxUnhealthyNodeThresholdCount: count(1),
    maxUnhealthyNodeThresholdPercentage: percentage,
    maxParallelNodesRepairedCount: count(1),
    maxParallelNodesRepairedPercentage: percentage,
    nodeRepairConfigOverrides: list(
      object({
        nodeMonitoringCondition: text,
        nodeUnhealthyReason: text,
        minRepairWaitTimeMins: count(0),
        repairAction,
      }),
    ),
  }),
  instancesDistribution: misplaced("only self-managed groups have this. Use spot and instanceTypes here."),
};

export const selfManagedShape = {
  ...commonShape,
  instancesDistribution: object({
    instanceTypes: list(instanceType),
    maxPrice: decimal,
    onDemandBaseCapacity: count(0),
    onDemandPercentageAboveBaseCapacity: count(0, 100),
    spotInstancePools: count(1, 20),
    spotAllocationStrategy: oneOf([
      "lowest-price",
      "capacity-optimized",
      "capacity-optimized-prioritized",
      "price-capacity-optimized",
    ]),
    capacityRebalance: flag,
  }),
  instanceTypes: misplaced("only managed groups have this. Use instancesDistribution.instanceTypes here."),
  spot: misplaced("only managed groups have this. Use instancesDistribution here."),
  releaseVersion: misplaced("only managed groups have this. Use ami here."),
  launchTemplate: misplaced("only managed groups have this. Move the group to managedNodeGroups, or remove it."),
  nodeRepairConfig: misplaced("only managed groups have this. Move the group to managedNodeGroups, or remove it."),
  updateConfig: unmanaged(keys("maxUnavailable maxUnavailablePercentage")),
  ...unmanagedKeys(
    `asgMetricsCollection classicLoadBalancerNames clusterDNS containerRuntime cpuCredits enclaveEnabled
    kubeletExtraConfig localZones maxInstanceLifetime subnetCidr targetGroupARNs`,
  ),
};
