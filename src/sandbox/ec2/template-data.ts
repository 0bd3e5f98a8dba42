import { z } from "zod";
import type { TextMap } from "../../model/desired.ts";
import { hasRepeatedKey, MAX_TAGS, type Tag, tagKey, tagMap, tagValue } from "../cloud/tags.ts";
import { formBoolean, formInteger } from "../wire/form.ts";

const text = z.string();
const switchState = z.enum(["enabled", "disabled"]);
const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

export interface TagSpecification {
  readonly ResourceType: string;
  readonly Tags: readonly Tag[];
}

export const tagSpecifications: z.ZodType<TagSpecification[]> = z.array(
  z
    .strictObject({
      ResourceType: text,
      Tag: z
        .array(z.strictObject({ Key: tagKey, Value: tagValue.default("") }))
        .max(MAX_TAGS)
        .refine((tags) => !hasRepeatedKey(tags), "Duplicate tag key specified"),
    })
    .transform(({ ResourceType, Tag }) => ({ ResourceType, Tags: Tag })),
);

export const tagsFor = (resourceType: string, specifications: readonly TagSpecification[] = []): TextMap =>
  tagMap(specifications.filter(({ ResourceType }) => ResourceType === resourceType).flatMap(({ Tags }) => Tags));

const blockDevice = fields({
  DeviceName: text,
  VirtualName: text,
  NoDevice: text,
  Ebs: fields({
    VolumeSize: formInteger(1),
    VolumeType: text,
    Iops: formInteger(1),
    Throughput: formInteger(1),
    Encrypted: formBoolean,
    KmsKeyId: text,
    SnapshotId: text,
    DeleteOnTermination: formBoolean,
  }),
});

const networkInterface = fields({
  DeviceIndex: formInteger(0),
  NetworkCardIndex: formInteger(0),
  Description: text,
  InterfaceType: text,
  SubnetId: text,
  AssociatePublicIpAddress: formBoolean,
  DeleteOnTermination: formBoolean,
  SecurityGroupId: z.array(text),
}).transform(({ SecurityGroupId, ...rest }) => ({ ...rest, Groups: SecurityGroupId }));

/** Reads `LaunchTemplateData` from its wire names, which are singular, into the SDKs' names. */
export const templateData = fields({
  ImageId: text,
  InstanceType: text,
  KeyName: text,
  UserData: text,
  EbsOptimized: formBoolean,
  DisableApiStop: formBoolean,
  DisableApiTermination: formBoolean,
  InstanceInitiatedShutdownBehavior: z.enum(["stop", "terminate"]),
  IamInstanceProfile: fields({ Arn: text, Name: text }),
  Monitoring: fields({ Enabled: formBoolean }),
  EnclaveOptions: fields({ Enabled: formBoolean }),
  HibernationOptions: fields({ Configured: formBoolean }),
  CreditSpecification: fields({ CpuCredits: text }),
  CpuOptions: fields({ CoreCount: formInteger(1), ThreadsPerCore: formInteger(1) }),
  Placement: fields({ AvailabilityZone: text, GroupName: text, Tenancy: text }),
  InstanceMarketOptions: fields({ MarketType: text, SpotOptions: fields({ MaxPrice: text, SpotInstanceType: text }) }),
  CapacityReservationSpecification: fields({
    CapacityReservationPreference: text,
    CapacityReservationTarget: fields({ CapacityReservationId: text, CapacityReservationResourceGroupArn: text }),
  }),
  MetadataOptions: fields({
    HttpTokens: z.enum(["optional", "required"]),
    HttpPutResponseHopLimit: formInteger(1, 64),
    HttpEndpoint: switchState,
    HttpProtocolIpv6: switchState,
    InstanceMetadataTags: switchState,
  }),
  BlockDeviceMapping: z.array(blockDevice),
  NetworkInterface: z.array(networkInterface),
  SecurityGroupId: z.array(text),
  TagSpecification: tagSpecifications,
}).transform(({ BlockDeviceMapping, NetworkInterface, SecurityGroupId, TagSpecification, ...rest }) => ({
  ...rest,
  BlockDeviceMappings: BlockDeviceMapping,
  NetworkInterfaces: NetworkInterface,
  SecurityGroupIds: SecurityGroupId,
  TagSpecifications: TagSpecification,
}));

export type TemplateData = Readonly<Partial<z.output<typeof templateData>>>;

export const securityGroupsOf = (data: TemplateData): string[] => [
  ...(data.SecurityGroupIds ?? []),
  ...(data.NetworkInterfaces ?? []).flatMap(({ Groups }) => Groups ?? []),
];
