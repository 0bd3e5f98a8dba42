import { stringify } from "yaml";
import type { TextMap } from "../model/desired.ts";
import { CUSTOM_AMI, familyOf } from "../model/images.ts";
import type { LiveCluster, LiveManagedGroup, LiveNodeGroup, LiveSelfManagedGroup } from "../model/live.ts";
import { isUnfinished } from "../model/new-groups.ts";
import { BRIDGE_TAG, hasAutoscalerTag, isOwnedLabel, isOwnedTag, without } from "../model/ownership.ts";
import { ENCRYPT_EXISTING_ANNOTATION, SECRETS_REWRITTEN_TAG } from "../model/records.ts";
import { writeEksctl } from "./eksctl.ts";
import { GROUP_NAME } from "./node-group-schema.ts";
import { writeRafayV3 } from "./rafay-v3.ts";
import { propagatesTags, repairField, templateFields } from "./write-managed.ts";
import { slipIn } from "./yaml/slips.ts";

export type OutputFormat = "eksctl" | "rafay";

/** A live cluster as the document of a cluster file, which plans no steps. */
export function documentOf(live: LiveCluster, format: OutputFormat): object {
  const { name, region, account } = live.identity;
  // A group that cannot be written, or is on its way out, is left out, and so left alone.
  const groups = live.nodeGroups.filter(
    (group) =>
      GROUP_NAME.test(group.name) &&
      group === live.nodeGroups.find((first) => first.name === group.name) &&
      (group.kind === "self-managed" ? !isUnfinished(group) : isSound(group) && !group.tags[BRIDGE_TAG]),
  );
  const rewritten = live.kmsKeyArn && live.tags[SECRETS_REWRITTEN_TAG] ? true : undefined;
  const annotations = {
    "daytwo.io/account": account,
    [ENCRYPT_EXISTING_ANNOTATION]: format === "eksctl" ? rewritten?.toString() : undefined,
  };
  const body = {
    metadata: { name, region, version: live.version, annotations },
    iam: live.hasOidcProvider ? { withOIDC: true } : undefined,
    vpc: {
      clusterEndpoints: { publicAccess: live.publicAccess, privateAccess: live.privateAccess },
      publicAccessCIDRs: live.publicAccess ? some(live.publicAccessCIDRs) : undefined,
    },
    secretsEncryption: live.kmsKeyArn && {
      keyARN: live.kmsKeyArn,
      encryptExistingSecrets: format === "rafay" ? rewritten : undefined,
    },
    managedNodeGroups: some(
      groups.flatMap((group) => (group.kind === "managed" ? [managed(group, live, format)] : [])),
    ),
    nodeGroups: some(
      groups.flatMap((group) => (group.kind === "self-managed" ? [selfManaged(group, live, format)] : [])),
    ),
    addons: some(live.addons.filter(isSound).map(({ status: _, hasPodIdentity: __, ...addon }) => addon)),
  };
  return format === "eksctl" ? writeEksctl(body) : writeRafayV3(live, body);
}

/** YAML 1.1, which eksctl reads, so that `yes` and `on` are quoted. */
export const toYaml = (document: unknown): string =>
  stringify(document, { schema: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0 });

const isSound = ({ status }: { status: string }): boolean => !/^DELET|_FAILED$/.test(status);
const some = <T extends object>(items: T): T | undefined => (Object.keys(items).length > 0 ? items : undefined);

/** A map is the whole truth, so one with a value that would be read as a placeholder is left out whole. */
const readable = (entries: TextMap): TextMap | undefined =>
  Object.entries(entries).flat().some(slipIn) ? undefined : some(entries);

function common(group: LiveNodeGroup, live: LiveCluster): object {
  const { desiredCapacity, minSize, maxSize, machine } = group;
  const sizeIsOwn = !hasAutoscalerTag(group) && desiredCapacity >= minSize && desiredCapacity <= maxSize;
  const isOthers = (key: string): boolean =>
    isOwnedTag(key) || (key === "Name" && group.kind === "self-managed") || live.tags[key] === group.tags[key];
  return {
    desiredCapacity: sizeIsOwn ? desiredCapacity : undefined,
    minSize,
    maxSize,
    volumeSize: machine.volumeSize,
    subnets: some(group.subnets),
    securityGroups: some(machine.attachIDs) && { attachIDs: machine.attachIDs },
    tags: readable(without(group.tags, isOthers)),
  };
}

const customImage = ({ machine: { ami } }: LiveNodeGroup): string | undefined =>
  ami?.startsWith("ami-") ? ami : undefined;

function managed(group: LiveManagedGroup, live: LiveCluster, format: OutputFormat): object {
  const { name, instanceTypes, amiType, updateConfig } = group;
  return {
    name,
    // eksctl would reject the key.
    version: format === "rafay" ? group.version : undefined,
    amiFamily: familyOf(amiType),
    ami: amiType === CUSTOM_AMI ? customImage(group) : undefined,
    ...(instanceTypes.length > 1 ? { instanceTypes } : { instanceType: instanceTypes[0] }),
    spot: group.spot || undefined,
    ...common(group, live),
    ...templateFields(group, live, format === "eksctl"),
    propagateASGTags: propagatesTags(group, live),
    iam: { instanceRoleARN: group.roleArn },
    labels: readable(without(group.labels, isOwnedLabel)),
    taints: some(group.taints.map(({ key, value, effect }) => ({ key, value: value || undefined, effect }))),
    updateConfig: (updateConfig.maxUnavailable ?? updateConfig.maxUnavailablePercentage) && updateConfig,
    nodeRepairConfig: repairField(group),
  };
}

function selfManaged(group: LiveSelfManagedGroup, live: LiveCluster, format: OutputFormat): object {
  const { name, amiFamily, instancesDistribution: mix } = group;
  const hasPools = !mix?.spotAllocationStrategy?.includes("capacity-optimized");
  // To name the image would ask for a roll of the instances that run another.
  const isUniform = group.instances.every(({ ami }) => ami === group.machine.ami);
  return {
    name,
    version: format === "rafay" && group.amiType ? group.version : undefined,
    amiFamily,
    ami: group.amiType || !isUniform ? undefined : customImage(group),
    instanceType: mix?.instanceTypes?.length ? undefined : group.instanceTypes[0],
    instancesDistribution: mix && { ...mix, spotInstancePools: (hasPools && mix.spotInstancePools) || undefined },
    ...common(group, live),
  };
}
