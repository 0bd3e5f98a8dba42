import { z } from "zod";
import { type InstanceType, instanceType, REAL_INSTANCE_TYPES } from "../catalog/instance-types.ts";
import type { Region } from "../cloud/region.ts";
import { tagList } from "../cloud/tags.ts";
import { isOffered, isOfferedIn } from "../limits.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formBoolean } from "../wire/form.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { listing, lookUp, names, search } from "./filters.ts";
import type { Image, Instance } from "./records.ts";
import { publicAddressOf } from "./routing.ts";
import { securityGroupsOf } from "./template-data.ts";

const EKS_AMI_ACCOUNT = "602401143452";
const UNDATED_IMAGES_AT = new Date("2026-01-01");

function describeType(type: InstanceType): object {
  const { name, architecture, vCpus, memoryMiB, gpu, neuron } = type;
  return {
    InstanceType: name,
    SupportedUsageClasses: ["on-demand", "spot"],
    BareMetal: name.includes(".metal"),
    BurstablePerformanceSupported: /^t\d/.test(name),
    ProcessorInfo: { SupportedArchitectures: [architecture] },
    VCpuInfo: { DefaultVCpus: vCpus },
    MemoryInfo: { SizeInMiB: memoryMiB },
    NetworkInfo: {
      MaximumNetworkInterfaces: type.interfaces,
      Ipv4AddressesPerInterface: type.addressesPerInterface,
      DefaultNetworkCardIndex: 0,
      NetworkCards: [{ NetworkCardIndex: 0, MaximumNetworkInterfaces: type.interfaces }],
    },
    GpuInfo: gpu && { Gpus: [{ Name: gpu.name, Manufacturer: gpu.manufacturer, Count: gpu.count }] },
    NeuronInfo: neuron && { NeuronDevices: [{ Name: neuron.name, Count: neuron.count }] },
  };
}

function describeInstance(instance: Instance, region: Region): object {
  const { data } = instance.launchedFrom;
  return {
    InstanceId: instance.id,
    InstanceType: instance.type,
    InstanceLifecycle: instance.spot ? "spot" : undefined,
    Architecture: instanceType(instance.type).architecture,
    ImageId: data.ImageId,
    State: { Code: 16, Name: "running" },
    LaunchTime: instance.launchedAt,
    Placement: { AvailabilityZone: instance.subnet.zone },
    SubnetId: instance.subnet.id,
    VpcId: instance.subnet.vpcId,
    PrivateIpAddress: instance.privateIp,
    PublicIpAddress: instance.subnet.public ? publicAddressOf(instance.id) : undefined,
    PrivateDnsName: `ip-${instance.privateIp.replaceAll(".", "-")}.${region.name}.compute.internal`,
    SecurityGroups: securityGroupsOf(data).map((id) => ({
      GroupId: id,
      GroupName: region.securityGroups.get(id)?.name,
    })),
    EbsOptimized: data.EbsOptimized ?? false,
    Monitoring: { State: data.Monitoring?.Enabled ? "enabled" : "disabled" },
    MetadataOptions: data.MetadataOptions,
    Tags: tagList(instance.tags),
  };
}

export const machineHandlers: Handlers = {
  DescribeInstanceTypes: handler(listing(5, 100).extend({ InstanceType: names }), (input, call) => {
    const unknown = input.InstanceType.filter((type) => !isOffered(call.region, type));
    if (unknown.length > 0) {
      const message = `The following supplied instance types do not exist: [${unknown.join(", ")}]`;
      throw new AwsError(400, "InvalidInstanceType", message);
    }
    const [types, NextToken] = search(input, call, {
      among: [...REAL_INSTANCE_TYPES, ...call.region.seededInstanceTypes],
      named: input.InstanceType,
      filters: {
        "instance-type": (type) => type,
        "processor-info.supported-architecture": (type) => instanceType(type).architecture,
        "vcpu-info.default-vcpus": (type) => String(instanceType(type).vCpus),
        "memory-info.size-in-mib": (type) => String(instanceType(type).memoryMiB),
      },
      defaultPageSize: 100,
    });
    return { InstanceTypes: types.map(instanceType).map(describeType), NextToken };
  }),

  DescribeInstanceTypeOfferings: handler(
    listing().extend({
      LocationType: z.enum(["region", "availability-zone", "availability-zone-id"]).default("region"),
    }),
    ({ LocationType, ...input }, call) => {
      const { region } = call;
      const { zones: all } = region;
      const locationsOf = (type: string): string[] => {
        if (LocationType === "region") return [region.name];
        const zones = all.filter((zone) => isOfferedIn(region, type, zone));
        return LocationType === "availability-zone" ? zones : zones.map((zone) => region.zoneId(zone));
      };
      const [InstanceTypeOfferings, NextToken] = search(input, call, {
        among: [...new Set([...REAL_INSTANCE_TYPES, ...region.seededInstanceTypes])].flatMap((InstanceType) =>
          locationsOf(InstanceType).map((Location) => ({ InstanceType, LocationType, Location })),
        ),
        named: [],
        filters: { "instance-type": (offer) => offer.InstanceType, location: (offer) => offer.Location },
        defaultPageSize: 1000,
      });
      return { InstanceTypeOfferings, NextToken };
    },
  ),

  RegisterImage: handler(
    z.object({ Name: z.string().regex(/^[\w()[\] ./'@-]{3,128}$/), Architecture: z.enum(["x86_64", "arm64"]) }),
    ({ Name: name, Architecture: architecture }, { region, now }) => {
      const id = region.id("ami", "own", name);
      if (region.images.has(id)) {
        throw new AwsError(400, "InvalidAMIName.Duplicate", `AMI name ${name} is already in use by AMI ${id}`);
      }
      region.images.set(id, { id, name, architecture, owner: "self", windows: false, createdAt: now });
      return { ImageId: id };
    },
  ),

  DescribeImages: handler(
    listing().extend({ ImageId: names, Owner: names, IncludeDeprecated: formBoolean.optional() }),
    (input, call) => {
      const { region } = call;
      const { images, account } = region;
      for (const id of input.Filter.flatMap(({ Name, Value }) => (Name === "image-id" ? Value : []))) region.image(id);
      const ownerId = (image: Image): string => (image.owner === "self" ? account : EKS_AMI_ACCOUNT);
      const isOwned = (image: Image): boolean =>
        input.Owner.length === 0 || input.Owner.includes(image.owner) || input.Owner.includes(ownerId(image));
      const [found, NextToken] = search(input, call, {
        among: [...images.values()].filter(isOwned),
        named: lookUp(
          input.ImageId,
          (id) => region.image(id),
          (id) => new AwsError(400, "InvalidAMIID.NotFound", `The image id '[${id}]' does not exist`),
        ),
        filters: {
          "image-id": (image) => image.id,
          name: (image) => image.name,
          architecture: (image) => image.architecture,
          "owner-id": ownerId,
          state: () => "available",
        },
        tags: () => ({}),
      });
      const Images = found.filter(isOwned).map((image) => ({
        ImageId: image.id,
        Name: image.name,
        State: "available",
        CreationDate: image.createdAt ?? UNDATED_IMAGES_AT,
        Architecture: image.architecture,
        OwnerId: ownerId(image),
        ImageOwnerAlias: image.owner === "amazon" ? "amazon" : undefined,
        Public: image.owner === "amazon",
        Platform: image.windows ? "windows" : undefined,
        RootDeviceType: "ebs",
        RootDeviceName: image.windows ? "/dev/sda1" : "/dev/xvda",
      }));
      return { Images, NextToken };
    },
  ),

  DescribeInstances: handler(listing().extend({ InstanceId: names }), (input, call) => {
    const { region } = call;
    const tagKeys = input.Filter.filter(({ Name }) => Name === "tag-key").map(({ Value }) => Value);
    const groups = region.clusterIndex.candidates(input.InstanceId.length > 0 ? [] : tagKeys);
    const all = groups.flatMap((group) => group.instances);
    const [instances, NextToken] = search(input, call, {
      among: all,
      named: lookUp(
        input.InstanceId,
        (id) => all.find((instance) => instance.id === id),
        (id) => new AwsError(400, "InvalidInstanceID.NotFound", `The instance ID '${id}' does not exist`),
      ),
      filters: {
        "instance-id": (instance) => instance.id,
        "instance-type": (instance) => instance.type,
        "instance-state-name": () => "running",
        "image-id": (instance) => instance.launchedFrom.data.ImageId,
        "iam-instance-profile.arn": (instance) => instance.launchedFrom.data.IamInstanceProfile?.Arn,
        "subnet-id": (instance) => instance.subnet.id,
        "vpc-id": (instance) => instance.subnet.vpcId,
        "availability-zone": (instance) => instance.subnet.zone,
      },
      tags: (instance) => instance.tags,
    });
    const Reservations = instances.map((instance) => ({
      ReservationId: region.id("r", instance.id),
      OwnerId: region.account,
      Instances: [describeInstance(instance, region)],
    }));
    return { Reservations, NextToken };
  }),
};
