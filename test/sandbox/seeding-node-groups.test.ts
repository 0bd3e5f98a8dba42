import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { sandboxOf, tagsOf } from "./harness.ts";
import { cluster, managed, selfManaged } from "./seeds.ts";

async function seeded(fields = {}, clusterFields = {}) {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web", fields)], ...clusterFields }));
  const group = await aws.group("web");
  const template = await aws.templateData(group.launchTemplate.id, group.launchTemplate.version);
  return { aws, group, template, userData: Buffer.from(template.UserData ?? "", "base64").toString() };
}

test("a managed group gets eksctl's defaults, labels and tags", async () => {
  const { aws, group, template } = await seeded({ tags: { team: "web" } }, { tags: { env: "prod", team: "ops" } });
  const owner = { "alpha.eksctl.io/cluster-name": "prod", "alpha.eksctl.io/nodegroup-name": "web" };

  expect(group).toMatchObject({
    version: "1.33",
    amiType: "AL2023_x86_64_STANDARD",
    capacityType: "ON_DEMAND",
    instanceTypes: ["m5.large"],
    updateConfig: { maxUnavailable: 1 },
    labels: owner,
    tags: { ...owner, env: "prod", team: "web", "aws:cloudformation:stack-name": "eksctl-prod-nodegroup-web" },
  });
  expect(template).toMatchObject({
    BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 80, VolumeType: "gp3" } }],
    MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 2 },
    SecurityGroupIds: [(await aws.cluster()).resourcesVpcConfig.clusterSecurityGroupId],
  });
});

test("Rafay's groups are larger, and carry its labels", async () => {
  const { group } = await seeded({}, { format: "rafay-v1" });

  expect(group).toMatchObject({ instanceTypes: ["m5.xlarge"], labels: { "alpha.rafay.io/nodegroup-name": "web" } });
});

test.each([
  [{}, [2, 2, 2]],
  [{ desiredCapacity: 0 }, [0, 0, 1]],
  [{ minSize: 1, maxSize: 9 }, [1, 1, 9]],
  [{ maxSize: 1 }, [1, 1, 1]],
])("the sizes %j become min, desired and max %j", async (fields, [minSize, desiredSize, maxSize]) => {
  expect((await seeded(fields)).group.scalingConfig).toEqual({ minSize, desiredSize, maxSize });
});

test.each([
  [{ instanceTypes: ["m7g.large"] }, "AL2023_ARM_64_STANDARD", "1.33", "/dev/xvda"],
  [{ instanceTypes: ["g5.xlarge"], releaseVersion: "1.31.7-20250501" }, "AL2023_x86_64_NVIDIA", "1.31", "/dev/xvda"],
  [{ instanceTypes: ["inf2.xlarge"], ami: "auto" }, "AL2023_x86_64_NEURON", "1.33", "/dev/xvda"],
  [{ version: "1.20" }, "AL2_x86_64", "1.20", "/dev/xvda"],
  [{ amiFamily: "Bottlerocket", releaseVersion: "1.20.3-5d9ac849" }, "BOTTLEROCKET_x86_64", "1.33", "/dev/xvdb"],
  [{ amiFamily: "WindowsServer2022FullContainer" }, "WINDOWS_FULL_2022_x86_64", "1.33", "/dev/sda1"],
  [{ amiFamily: "Ubuntu2204" }, "CUSTOM", "1.33", "/dev/xvda"],
])("%j runs %s at %s", async (fields, amiType, version, DeviceName) => {
  const { group, template } = await seeded(fields);

  expect(group).toMatchObject({ amiType, version });
  expect(template.BlockDeviceMappings).toMatchObject([{ DeviceName }]);
});

test("the machine's settings show in the template, and what they name exists", async () => {
  const { aws, group, template, userData } = await seeded({
    ami: "ami-custom",
    spot: true,
    securityGroups: { attachIDs: ["sg-1"] },
    volumeSize: 200,
    volumeEncrypted: true,
    disablePodIMDS: true,
    ebsOptimized: true,
    enableDetailedMonitoring: true,
    maxPodsPerNode: 42,
    preBootstrapCommands: ["echo <ready>"],
  });

  expect(group).toMatchObject({ amiType: "CUSTOM", releaseVersion: "ami-custom", capacityType: "SPOT" });
  expect(template).toMatchObject({
    ImageId: "ami-custom",
    SecurityGroupIds: [expect.any(String), "sg-1"],
    BlockDeviceMappings: [{ Ebs: { VolumeSize: 200, Encrypted: true } }],
    MetadataOptions: { HttpPutResponseHopLimit: 1 },
    EbsOptimized: true,
    Monitoring: { Enabled: true },
  });
  expect(userData).toMatch(/multipart\/mixed.*echo <ready>.*maxPods: 42/s);
  expect((await aws.ec2.describeImages({ ImageIds: ["ami-custom"] })).Images[0].Name).not.toMatch(/\d/);
  expect((await aws.ec2.describeSecurityGroups({ GroupIds: ["sg-1"] })).SecurityGroups).toHaveLength(1);
});

test("Bottlerocket's settings and admin container are TOML", async () => {
  const settings = { motd: "hi", "host-containers": { control: { enabled: false } }, list: [1, null] };
  const { userData } = await seeded({
    amiFamily: "Bottlerocket",
    bottlerocket: { enableAdminContainer: true, settings },
  });

  expect(parseToml(userData)).toEqual({
    settings: { motd: "hi", list: [1], "host-containers": { control: { enabled: false }, admin: { enabled: true } } },
  });
});

test("a named template has as many versions as the file says", async () => {
  const { aws, group } = await seeded({ launchTemplate: { id: "lt-1234", version: "3" } });
  const { LaunchTemplates } = await aws.ec2.describeLaunchTemplates({ LaunchTemplateIds: ["lt-1234"] });

  expect(group.launchTemplate).toMatchObject({ id: "lt-1234", version: "3" });
  expect(LaunchTemplates).toMatchObject([{ LatestVersionNumber: 3, DefaultVersionNumber: 1 }]);
});

test("a role of another account exists as named", async () => {
  const instanceRoleARN = "arn:aws:iam::123:role/team/nodes";
  const { aws, group } = await seeded({ iam: { instanceRoleARN } });

  expect(group.nodeRole).toBe(instanceRoleARN);
  expect((await aws.iam.getRole({ RoleName: "nodes" })).Role).toMatchObject({ Arn: instanceRoleARN, Path: "/team/" });
});

test("the tool's role has the file's name and policies", async () => {
  const PolicyArn = "arn:aws:iam::111122223333:policy/own";
  const withAddonPolicies = { autoScaler: true, xRay: false };
  const { aws } = await seeded({ iam: { instanceRoleName: "mine", attachPolicyARNs: [PolicyArn], withAddonPolicies } });

  expect((await aws.iam.listAttachedRolePolicies({ RoleName: "mine" })).AttachedPolicies).toMatchObject([
    { PolicyArn },
  ]);
  expect((await aws.iam.listRolePolicies({ RoleName: "mine" })).PolicyNames).toEqual(["PolicyAutoScaling"]);
});

test("a self-managed group is an Auto Scaling group whose image tells its version", async () => {
  const fields = { version: "1.31", tags: { team: "a" }, iam: { withAddonPolicies: { autoScaler: true } } };
  const aws = await sandboxOf(cluster({ nodeGroups: [selfManaged("old", fields)] }));
  const group = await aws.scalingGroupTagged("kubernetes.io/cluster/prod", "owned");
  const template = await aws.templateData(group.LaunchTemplate.LaunchTemplateId, group.LaunchTemplate.Version);
  const Filters = [{ Name: "tag:aws:autoscaling:groupName", Values: [group.AutoScalingGroupName] }];
  const { Reservations } = await aws.ec2.describeInstances({ Filters });

  expect((await aws.eks.listNodegroups({ clusterName: "prod" })).nodegroups).toEqual([]);
  expect(tagsOf(group)).toMatchObject({
    Name: "prod-old-Node",
    team: "a",
    "alpha.eksctl.io/nodegroup-name": "old",
    "k8s.io/cluster-autoscaler/prod": "owned",
  });
  expect((await aws.ec2.describeImages({ ImageIds: [template.ImageId] })).Images[0].Name).toMatch(/-1\.31-v\d{8}$/);
  expect(Reservations.flatMap(({ Instances }) => Instances)).toMatchObject(
    Array(2).fill({ ImageId: template.ImageId, InstanceType: "m5.large", State: { Name: "running" } }),
  );
});

test("a distribution becomes a mixed instances policy, and buys Spot above its base", async () => {
  const instancesDistribution = {
    instanceTypes: ["t3.small", "t3.medium"],
    maxPrice: 0.017,
    onDemandBaseCapacity: 1,
    onDemandPercentageAboveBaseCapacity: 0,
    capacityRebalance: true,
  };
  const aws = await sandboxOf(cluster({ nodeGroups: [selfManaged("mix", { instancesDistribution })] }));
  const group = await aws.scalingGroupTagged("alpha.eksctl.io/nodegroup-name", "mix");
  const { Reservations } = await aws.ec2.describeInstances({});

  expect(group.LaunchTemplate).toBeUndefined();
  expect(group).toMatchObject({
    CapacityRebalance: true,
    MixedInstancesPolicy: {
      LaunchTemplate: { Overrides: [{ InstanceType: "t3.small" }, { InstanceType: "t3.medium" }] },
      InstancesDistribution: { SpotMaxPrice: "0.017", OnDemandBaseCapacity: 1, SpotInstancePools: 2 },
    },
  });
  expect(Reservations.map(({ Instances }) => Instances[0].InstanceLifecycle)).toEqual([undefined, "spot"]);
});
