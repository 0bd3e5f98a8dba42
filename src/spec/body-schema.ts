import { AUTHENTICATION_MODES } from "../model/desired.ts";
import { ENCRYPT_EXISTING_ANNOTATION } from "../model/records.ts";
import { addon, wellKnownPolicies } from "./addon.ts";
import { managedNodeGroup, selfManagedNodeGroup } from "./node-group.ts";
import { addressRange, arn, clusterName, kubernetesVersion, region, tags, zones } from "./vocabulary.ts";
import { failAt, here, list, map, object, type Reader, refine } from "./yaml/readers.ts";
import { placeholderIn } from "./yaml/slips.ts";
import { isBlank } from "./yaml/tree.ts";
import { nearestOf } from "./yaml/unknown-keys.ts";
import { flag, ignored, keys, oneOf, script, text, unmanaged, unmanagedKeys } from "./yaml/values.ts";

// Every key of the body that the three formats share: eksctl's ClusterConfig, with Rafay's additions.

const ACCOUNT = "daytwo.io/account";

export interface Annotations {
  readonly account?: string;
  readonly encryptExistingSecrets?: boolean;
}

/** Annotations are free text for other tools. Two of them tell daytwo what eksctl has no field for. */
export const annotations: Reader<Annotations> = refine(map(script, script, ""), (all, context) => {
  let read: Annotations = {};
  for (const [key, value] of Object.entries(all).filter(([key]) => /^daytwo\.io\//i.test(key))) {
    const problem = (message: string): undefined =>
      failAt(context, context.fields.get(`${context.field}.${key}`) ?? here(context), message);
    if (key.toLowerCase() === ACCOUNT) {
      if (!/^\d{12}$/.test(value)) problem(placeholderIn(value) ?? "this is not an AWS account. Write its 12 digits.");
      read = { ...read, account: value };
    } else if (key.toLowerCase() === ENCRYPT_EXISTING_ANNOTATION) {
      if (!/^(true|false)$/i.test(value)) problem('this is neither "true" nor "false". Write one of them.');
      read = { ...read, encryptExistingSecrets: value.toLowerCase() === "true" };
    } else problem(`unknown annotation. Did you mean ${nearestOf([ACCOUNT, ENCRYPT_EXISTING_ANNOTATION])(key).name}?`);
  }
  return read;
});

/** Here an empty value is not left out: it asks for no key. */
const keyARN: Reader<string> = (node, context) => (isBlank(node) ? "" : arn(node, context));

const subnets = map(text, object({ id: text, az: text, cidr: text, ...unmanagedKeys("outpostARN") }), {});

const serviceAccount = keys(
  `attachPolicy attachPolicyARNs attachRoleARN metadata permissionsBoundary roleName roleOnly status subjectPattern
  tags`,
  { wellKnownPolicies },
);

export const bodyShape = {
  apiVersion: ignored,
  kind: ignored,
  status: ignored,
  metadata: object({
    name: clusterName,
    region,
    version: kubernetesVersion,
    tags,
    annotations,
    ...unmanagedKeys("forceUpdateVersion rollbackConfig"),
  }),
  managedNodeGroups: list(managedNodeGroup),
  nodeGroups: list(selfManagedNodeGroup),
  addons: list(addon),
  addonsConfig: object({
    disableDefaultAddons: flag,
    disableEBSCSIDriver: flag,
    ...unmanagedKeys("autoApplyPodIdentityAssociations"),
  }),
  availabilityZones: zones,
  vpc: object({
    subnets: object({ public: subnets, private: subnets }),
    clusterEndpoints: object({ publicAccess: flag, privateAccess: flag }),
    publicAccessCIDRs: list(addressRange),
    nat: unmanaged(keys("gateway")),
    ...unmanagedKeys(
      `autoAllocateIPv6 cidr controlPlaneEgressMode controlPlaneOnPrivateSubnets controlPlaneSecurityGroupIDs
      controlPlaneSubnetIDs extraCIDRs extraIPv6CIDRs hostnameType id ipv6Cidr ipv6Pool
      manageSharedNodeSecurityGroupRules securityGroup sharedNodeSecurityGroup`,
    ),
  }),
  iam: object({
    withOIDC: flag,
    serviceAccounts: unmanaged(list(serviceAccount)),
    ...unmanagedKeys(
      `fargatePodExecutionRoleARN fargatePodExecutionRolePermissionsBoundary podIdentityAssociations serviceRoleARN
      serviceRolePermissionsBoundary vpcResourceControllerPolicy`,
    ),
  }),
  secretsEncryption: object({ keyARN, encryptExistingSecrets: flag }),
  accessConfig: object({
    authenticationMode: refine(oneOf(AUTHENTICATION_MODES), (mode, context) => {
      context.unmanaged.push(here(context));
      return mode;
    }),
    ...unmanagedKeys("accessEntries bootstrapClusterCreatorAdminPermissions"),
  }),
  autoModeConfig: unmanaged(keys("enabled nodePools nodeRoleARN permissionsBoundaryARN")),
  cloudWatch: unmanaged(object({ clusterLogging: keys("enableTypes logRetentionInDays") })),
  fargateProfiles: unmanaged(list(keys("name podExecutionRoleARN selectors status subnets tags"))),
  karpenter: unmanaged(keys("createServiceAccount defaultInstanceProfile version withSpotInterruptionQueue")),
  kubernetesNetworkConfig: unmanaged(keys("ipFamily serviceIPv4CIDR serviceIPv6CIDR")),
  privateCluster: unmanaged(keys("additionalEndpointServices enabled skipEndpointCreation")),
  upgradePolicy: unmanaged(keys("supportType")),
  ...unmanagedKeys(
    `autoZonalShiftConfig capabilities controlPlaneScalingConfig deleteProtection deletionProtection git gitops
    iamIdentityMappings identityMappings identityProviders kubeAPIServerConfig kubeControllerManagerConfig
    kubeSchedulerConfig localZones network outpost remoteNetworkConfig zonalShiftConfig`,
  ),
};
