import { expect, test } from "vitest";
import { refusal, sandboxOf, UPDATE_MS } from "./harness.ts";
import { cluster, managed } from "./seeds.ts";

const base64 = (text) => Buffer.from(text).toString("base64");
const trusting = (Service) =>
  JSON.stringify({ Statement: [{ Effect: "Allow", Principal: { Service }, Action: "sts:AssumeRole" }] });

/** A sandbox in which a group called `new` can be made beside `web`, with its role and subnets. */
async function withWeb(others = []) {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web", { ami: "ami-custom" }), ...others] }));
  const { nodeRole, subnets } = await aws.group("web");
  const create = async (input = {}, LaunchTemplateData?) => {
    const launchTemplate = LaunchTemplateData && { name: "own" };
    if (launchTemplate) await aws.ec2.createLaunchTemplate({ LaunchTemplateName: "own", LaunchTemplateData });
    const request = { clusterName: "prod", nodegroupName: "new", nodeRole, subnets, launchTemplate, ...input };
    return (await aws.eks.createNodegroup(request)).nodegroup;
  };
  const outcome = () => {
    aws.pass();
    return aws.group("new");
  };
  return { ...aws, create, outcome };
}

test("a group gets EKS's defaults, and an Auto Scaling group once it is active", async () => {
  const aws = await withWeb();

  expect((await aws.create()).status).toBe("CREATING");
  const group = await aws.outcome();

  expect(group).toMatchObject({
    status: "ACTIVE",
    version: "1.33",
    amiType: "AL2023_x86_64_STANDARD",
    instanceTypes: ["t3.medium"],
    diskSize: 20,
    scalingConfig: { minSize: 1, maxSize: 2, desiredSize: 2 },
  });
  const scaling = await aws.scalingGroupTagged("eks:nodegroup-name", "new");
  expect(group.resources.autoScalingGroups).toEqual([{ name: scaling.AutoScalingGroupName }]);
  expect(scaling.Instances).toHaveLength(2);
});

test("an image in the template makes the group custom", async () => {
  const aws = await withWeb();

  expect(await aws.create({}, { ImageId: "ami-custom" })).toMatchObject({
    amiType: "CUSTOM",
    releaseVersion: "ami-custom",
    launchTemplate: { name: "own", version: "1" },
  });
});

test.each([
  [{ nodegroupName: "web" }, /^409 ResourceInUseException/],
  [{ nodegroupName: "no.dots" }, /^400 .*nodegroupName/],
  [{ nodeRole: "arn:aws:iam::111122223333:role/none" }, /^400 .*none cannot be found/],
  [{ nodeRole: "arn:aws:iam::444455556666:role/theirs" }, /^403 .*Cross-account/],
  [{ subnets: ["subnet-none"] }, /^400 .*subnet-none/],
  [{ version: "1.32" }, /^400 .*should be equal/],
  [{ releaseVersion: "1.32.9-20251103" }, /^400 .*not valid for kubernetes version 1.33/],
  [{ amiType: "AL2_x86_64" }, /^400 .*AL2_x86_64 is not supported/],
  [{ amiType: "CUSTOM" }, /^400 .*needs a launch template/],
  [{ instanceTypes: ["m7g.large"] }, /^400 .*not a valid instance type for requested amiType/],
  [{ instanceTypes: ["m5.huge"] }, /^400 .*do not exist/],
  [{ labels: { "node-role.kubernetes.io/web": "yes" } }, /^400 .*reserved prefixes/],
  [{ labels: { empty: "" } }, /^400 .*labels.empty/],
  [{ taints: [{ key: "a", effect: "NoSchedule" }] }, /^400 .*taints.0.effect/],
  [{ tags: { "aws:mine": "x" } }, /^400 .*reserved/],
  [{ scalingConfig: { minSize: 1 } }, /^400 .*scalingConfig.maxSize/],
  [{ scalingConfig: { minSize: 3, maxSize: 4, desiredSize: 2 } }, /^400 .*greater than desired size/],
  [{ scalingConfig: { minSize: 0, maxSize: 451, desiredSize: 0 } }, /^400 ResourceLimitExceededException/],
  [{ updateConfig: { maxUnavailable: 1, maxUnavailablePercentage: 10 } }, /^400 .*not both/],
  [{ launchTemplate: { id: "lt-none" } }, /^400 .*could not be found/],
])("%j is refused", async (input, reason) => {
  expect(await refusal((await withWeb()).create(input))).toMatch(reason);
});

test.each([
  [{ diskSize: 50 }, { EbsOptimized: true }, /Disk size/],
  [{ instanceTypes: ["m5.large"] }, { InstanceType: "m5.large" }, /both the launch template and/],
  [{ version: "1.33" }, { ImageId: "ami-custom" }, /when using custom AMIs/],
  [{ amiType: "AL2023_x86_64_STANDARD" }, { ImageId: "ami-custom" }, /when using custom AMIs/],
  [{}, { ImageId: "ami-none" }, /ami-none/],
  [{}, { SecurityGroupIds: ["sg-none"] }, /sg-none/],
  [{}, { IamInstanceProfile: { Name: "mine" } }, /instance profile/],
  [{}, { NetworkInterfaces: [{ SubnetId: "subnet-1" }] }, /a subnet/],
  [{}, { InstanceMarketOptions: { MarketType: "spot" } }, /market options/],
])("%j with the template %j is refused", async (input, data, reason) => {
  expect(await refusal((await withWeb()).create(input, data))).toMatch(reason);
});

test.each([
  [29, /^accepted/],
  [30, /^400 ResourceLimitExceededException/],
])("with %i groups already, one more is %s", async (count, result) => {
  const aws = await withWeb(Array.from({ length: count - 1 }, (_, index) => managed(`group-${index}`)));

  expect(await refusal(aws.create())).toMatch(result);
});

test.each([
  ["AL2023_x86_64_STANDARD", "#!/bin/bash\necho hi", "CREATE_FAILED"],
  ["AL2023_x86_64_STANDARD", 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="b"\n\n--b--', "ACTIVE"],
  ["BOTTLEROCKET_x86_64", "settings: {}", "CREATE_FAILED"],
  ["BOTTLEROCKET_x86_64", '[settings]\nmotd = "hi"', "ACTIVE"],
])("%s with the user data %j ends %s", async (amiType, userData, status) => {
  const aws = await withWeb();
  await aws.create({ amiType }, { UserData: base64(userData) });

  expect((await aws.outcome()).status).toBe(status);
});

test("a new role is invisible to EKS for a tenth of the update time", async () => {
  const aws = await withWeb();
  const RoleName = "nodes";
  const { Role } = await aws.iam.createRole({ RoleName, AssumeRolePolicyDocument: trusting("ec2.amazonaws.com") });
  for (const name of ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"]) {
    await aws.iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` });
  }

  aws.pass(UPDATE_MS / 10 - 1);
  expect(await refusal(aws.create({ nodeRole: Role.Arn }))).toMatch(/^400 .*cannot be found/);
  aws.pass(1);
  await aws.create({ nodeRole: Role.Arn });
  expect((await aws.outcome()).status).toBe("ACTIVE");
});

test("a role must trust EC2", async () => {
  const aws = await withWeb();

  expect(await refusal(aws.create({ nodeRole: (await aws.cluster()).roleArn }))).toMatch(/trust relationships/);
});

test("nodes whose role lacks the worker policies never join", async () => {
  const aws = await withWeb();
  const { Role } = await aws.iam.createRole({
    RoleName: "bare",
    AssumeRolePolicyDocument: trusting("ec2.amazonaws.com"),
  });
  aws.pass();
  await aws.create({ nodeRole: Role.Arn });

  expect(await aws.outcome()).toMatchObject({
    status: "CREATE_FAILED",
    health: { issues: [{ code: "NodeCreationFailure" }] },
  });
});

test.each([
  ["fail-update", "CREATE_FAILED"],
  ["stall-update", "CREATING"],
])("%s leaves a new group %s", async (kind, status) => {
  const aws = await withWeb();
  aws.inject({ kind, action: "CreateNodegroup" });
  await aws.create();

  expect((await aws.outcome()).status).toBe(status);
});
