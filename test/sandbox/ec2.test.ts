import { _InstanceType, paginateDescribeSubnets } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { REAL_INSTANCE_TYPES } from "../../src/sandbox/catalog/instance-types.ts";
import { everyPage, refusal, sandboxOf } from "./harness.ts";
import { cluster } from "./seeds.ts";

const filter = (Name, ...Values) => ({ Name, Values });

test("filters must all match, each by any of its values", async () => {
  const aws = await sandboxOf([cluster(), cluster({ name: "other" })]);
  const inVpc = filter("vpc-id", (await aws.cluster()).resourcesVpcConfig.vpcId);
  const count = async (...Filters) =>
    (await everyPage(paginateDescribeSubnets({ client: aws.ec2 }, { Filters }), "Subnets")).length;

  expect(await count()).toBe(12);
  expect(await count(inVpc)).toBe(6);
  expect(await count(inVpc, filter("availability-zone", "us-west-2a", "*b"))).toBe(4);
  expect(await count(inVpc, filter("tag-key", "kubernetes.io/role/elb"))).toBe(3);
  expect(await count(filter("subnet-id", "subnet-none"))).toBe(0);
  expect(await refusal(count(filter("colour", "red")))).toBe(
    "400 InvalidParameterValue: The filter 'colour' is invalid",
  );
});

test.each([
  ["describeSubnets", { SubnetIds: ["subnet-0"] }, "InvalidSubnetID.NotFound"],
  ["describeSecurityGroups", { GroupIds: ["sg-0"] }, "InvalidGroup.NotFound"],
  ["describeImages", { ImageIds: ["ami-0"] }, "InvalidAMIID.NotFound"],
  ["describeImages", { ImageIds: ["ami-0000dead"] }, "InvalidAMIID.NotFound"],
  ["describeInstances", { InstanceIds: ["i-0"] }, "InvalidInstanceID.NotFound"],
  ["describeInstanceTypes", { InstanceTypes: ["m5.3xlarge"] }, "InvalidInstanceType"],
  ["describeInstanceTypes", { InstanceTypes: ["m5.large"], MaxResults: 5 }, "InvalidParameterCombination"],
  ["describeLaunchTemplates", { LaunchTemplateNames: ["none"] }, "InvalidLaunchTemplateName.NotFoundException"],
  ["describeLaunchTemplateVersions", { LaunchTemplateId: "lt-0" }, "InvalidLaunchTemplateId.NotFound"],
  ["describeLaunchTemplateVersions", {}, "MissingParameter"],
  ["createSecurityGroup", { GroupName: "a", Description: "a", VpcId: "vpc-0" }, "InvalidVpcID.NotFound"],
])("%s of %j is %s", async (method, input, code) => {
  const { ec2 } = await sandboxOf(cluster());

  expect(await refusal(ec2[method](input))).toContain(`400 ${code}:`);
});

test("every instance type on offer is one that the SDK knows", () => {
  const known = new Set(Object.values(_InstanceType));

  expect([...REAL_INSTANCE_TYPES].filter((type) => !known.has(type))).toEqual([]);
});

test.each([
  ["t3.medium", "x86_64", 2, 4, undefined],
  ["c7gn.medium", "arm64", 1, 2, undefined],
  ["r5.metal", "x86_64", 96, 768, undefined],
  ["g4dn.12xlarge", "x86_64", 48, 192, "NVIDIA"],
  ["g4ad.xlarge", "x86_64", 4, 16, "AMD"],
  ["g5g.xlarge", "arm64", 4, expect.any(Number), "NVIDIA"],
  ["trn1.32xlarge", "x86_64", 128, 512, "Trainium"],
])("%s is %s with %i vCPUs", async (type, ...expected) => {
  const { ec2 } = await sandboxOf([]);
  const [found] = (await ec2.describeInstanceTypes({ InstanceTypes: [type] })).InstanceTypes;

  expect([
    ...found.ProcessorInfo.SupportedArchitectures,
    found.VCpuInfo.DefaultVCpus,
    found.MemoryInfo.SizeInMiB / 1024,
    found.GpuInfo?.Gpus[0].Manufacturer ?? found.NeuronInfo?.NeuronDevices[0].Name,
  ]).toEqual(expected);
});

test("a security group's name is unique in its VPC", async () => {
  const aws = await sandboxOf(cluster());
  const group = { GroupName: "db", Description: "Databases", VpcId: (await aws.cluster()).resourcesVpcConfig.vpcId };
  const { GroupId } = await aws.ec2.createSecurityGroup(group);

  expect((await aws.ec2.describeSecurityGroups({ GroupIds: [GroupId] })).SecurityGroups).toMatchObject([group]);
  expect(await refusal(aws.ec2.createSecurityGroup(group))).toMatch(/^400 InvalidGroup.Duplicate/);
});

test("a launch template reads back as it was written", async () => {
  const aws = await sandboxOf([]);
  const Tags = Array.from({ length: 30 }, (_, index) => ({ Key: `key.${index}`, Value: index ? "<a & b>" : "" }));
  const LaunchTemplateData = {
    ImageId: "ami-1",
    InstanceType: "m5.large",
    UserData: btoa("#!/bin/bash\necho ~~~???"),
    EbsOptimized: false,
    Monitoring: { Enabled: true },
    MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 2 },
    BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 80, VolumeType: "gp3", Encrypted: true } }],
    SecurityGroupIds: ["sg-2", "sg-1"],
    NetworkInterfaces: [{ DeviceIndex: 0, Groups: ["sg-3"] }],
    TagSpecifications: [{ ResourceType: "instance", Tags }],
  };

  const { LaunchTemplate } = await aws.ec2.createLaunchTemplate({ LaunchTemplateName: "web", LaunchTemplateData });

  expect(await aws.templateData(LaunchTemplate.LaunchTemplateId, "$Latest")).toEqual(LaunchTemplateData);
  expect(await refusal(aws.templateData(LaunchTemplate.LaunchTemplateId, "2"))).toMatch(/VersionNotFound/);
});

test("a template's name can be used again only with its token and the same data", async () => {
  const { ec2 } = await sandboxOf([]);
  const create = (ClientToken, ImageId) =>
    ec2.createLaunchTemplate({ LaunchTemplateName: "web", LaunchTemplateData: { ImageId }, ClientToken });
  const first = await create("one", "ami-1");

  expect((await create("one", "ami-1")).LaunchTemplate).toEqual(first.LaunchTemplate);
  expect(await refusal(create("one", "ami-2"))).toMatch(/^400 IdempotentParameterMismatch/);
  expect(await refusal(create("two", "ami-1"))).toMatch(/^400 InvalidLaunchTemplateName.AlreadyExistsException/);
});

test.each([
  ["16 KB", btoa("a".repeat(16_384)), /^accepted/],
  ["a byte more", btoa("a".repeat(16_385)), /InvalidUserData.Malformed/],
  ["plain text", "#!/bin/bash", /InvalidUserData.Malformed/],
])("user data of %s", async (_, UserData, result) => {
  const { ec2 } = await sandboxOf([]);
  const request = { LaunchTemplateName: "web", LaunchTemplateData: { UserData } };

  expect(await refusal(ec2.createLaunchTemplate(request))).toMatch(result);
});

test("a well-formed image id exists, and a registered image has its name and architecture", async () => {
  const { ec2 } = await sandboxOf(cluster());
  const { ImageId } = await ec2.registerImage({ Name: "hardened-1.34", Architecture: "arm64" });

  const { Images } = await ec2.describeImages({ Filters: [{ Name: "image-id", Values: [ImageId, "ami-0a1b2c3d"] }] });

  expect(Images).toMatchObject([
    { ImageId, Name: "hardened-1.34", Architecture: "arm64" },
    { ImageId: "ami-0a1b2c3d", Architecture: "x86_64" },
  ]);
});
