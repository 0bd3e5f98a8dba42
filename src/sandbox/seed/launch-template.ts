import type { DesiredNodeGroup } from "../../model/desired.ts";
import type { AmiFamily } from "../catalog/amis.ts";
import { tagList } from "../cloud/tags.ts";
import type { TemplateVersion } from "../ec2/records.ts";
import type { TemplateData } from "../ec2/template-data.ts";
import { addTemplate, addVersion } from "../ec2/template-store.ts";
import type { Cluster } from "../eks/records.ts";
import type { SeededImage } from "./images.ts";
import { seedSecurityGroup } from "./network.ts";
import { type Seed, stackName, stackTags, toolTags } from "./seed.ts";
import { userData } from "./user-data.ts";

const MAX_TEMPLATE_VERSIONS = 10_000;

/** Bottlerocket keeps its system on the first disk, and images and pods on the second. */
const DATA_DISK: Readonly<Record<AmiFamily, string>> = {
  AL2: "/dev/xvda",
  AL2023: "/dev/xvda",
  Bottlerocket: "/dev/xvdb",
  Windows: "/dev/sda1",
};

export function instanceName({ file }: Seed, { name, instanceName, instancePrefix }: DesiredNodeGroup): string {
  return [instancePrefix, instanceName ?? `${file.name}-${name}-Node`].filter(Boolean).join("-");
}

export function templateDataFor(
  seed: Seed,
  cluster: Cluster,
  group: DesiredNodeGroup,
  image: SeededImage,
): TemplateData {
  const { vpcId, clusterSecurityGroupId } = cluster.vpc;
  const { volumeType = "gp3", enableDetailedMonitoring: monitored } = group;
  const attached = (group.securityGroups?.attachIDs ?? []).map((id) =>
    seedSecurityGroup(seed, vpcId, { id, name: `attached-${id}` }),
  );
  const Tags = tagList({ Name: instanceName(seed, group), ...toolTags(seed, group) });
  const UserData = userData(seed, cluster, group, image);
  if (UserData && (image.customId || group.kind === "self-managed")) cluster.seededUserData.add(UserData);
  return {
    ImageId: image.customId,
    UserData,
    SecurityGroupIds: [...new Set([clusterSecurityGroupId, ...attached])],
    EbsOptimized: group.ebsOptimized,
    Monitoring: monitored === undefined ? undefined : { Enabled: monitored },
    MetadataOptions: {
      HttpTokens: group.disableIMDSv1 === false && !group.disablePodIMDS ? "optional" : "required",
      HttpPutResponseHopLimit: group.disablePodIMDS ? 1 : 2,
    },
    BlockDeviceMappings: [
      {
        DeviceName: DATA_DISK[image.stock.family],
        Ebs: {
          VolumeSize: group.volumeSize ?? 80,
          VolumeType: volumeType,
          Iops: group.volumeIOPS ?? (volumeType === "gp3" ? 3000 : undefined),
          Throughput: group.volumeThroughput ?? (volumeType === "gp3" ? 125 : undefined),
          Encrypted: group.volumeEncrypted,
          KmsKeyId: group.volumeKmsKeyID,
        },
      },
    ],
    TagSpecifications: ["instance", "volume", "network-interface"].map((ResourceType) => ({ ResourceType, Tags })),
  };
}

/** The tool's template for the group or, if the file names one, that one with as many versions as it takes. */
export function seedTemplate(seed: Seed, group: DesiredNodeGroup, data: TemplateData): TemplateVersion {
  const { region, now } = seed;
  if (!group.launchTemplate) {
    return addVersion(
      addTemplate(region, { name: stackName(seed, group), tags: stackTags(seed, group) }, now),
      data,
      now,
    );
  }
  const { id, version } = group.launchTemplate;
  const template = region.launchTemplates.get(id) ?? addTemplate(region, { id, name: `template-${id}`, tags: {} }, now);
  const number = Math.min(MAX_TEMPLATE_VERSIONS, Math.max(1, Number.parseInt(version ?? "", 10) || 1));
  const untagged = { ...data, TagSpecifications: undefined };
  while (template.versions.length < number - 1) addVersion(template, untagged, now);
  return template.versions[number - 1] ?? addVersion(template, untagged, now);
}
