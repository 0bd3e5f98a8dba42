import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { cluster, managed, selfManaged } from "../sandbox/seeds.ts";

// The AWS CLI shares no code with the JavaScript SDK, so it shows that the sandbox speaks AWS's protocols themselves.

let sandbox;

beforeAll(async () => {
  const nodeGroups = [managed("web", { version: "1.32", maxSize: 5 }), managed("batch"), selfManaged("old")];
  const clusters = [cluster({ nodeGroups, withOIDC: true }), cluster({ name: "dev" }), cluster({ name: "test" })];
  sandbox = await startSandbox({ clusters, updateTimeMs: 0 });
  return () => sandbox.close();
});

/** Runs the words of `command`, then each of `more` as one argument, in JSON unless it is text. */
async function aws(command, ...more) {
  const env = {
    ...process.env,
    AWS_ENDPOINT_URL: sandbox.endpoint,
    AWS_REGION: "us-west-2",
    AWS_MAX_ATTEMPTS: "1",
    AWS_PAGER: "",
  };
  const rest = more.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  const { stdout } = await promisify(execFile)("aws", [...command.split(" "), ...rest, "--output", "json"], { env });
  return stdout.trim() ? JSON.parse(stdout) : undefined;
}

test.concurrent("EKS: pages, and describes a cluster", async () => {
  expect(await aws("eks list-clusters")).toEqual({ clusters: ["dev", "prod", "test"] });
  expect((await aws("eks describe-cluster --name prod")).cluster).toMatchObject({
    version: "1.33",
    createdAt: expect.stringMatching(/^20\d\d-/),
    resourcesVpcConfig: { endpointPublicAccess: true },
  });
  expect(await aws("eks describe-addon-versions --kubernetes-version 1.33 --query length(addons)")).toBe(12);
  expect((await aws("eks list-insights --cluster-name prod")).insights).toHaveLength(4);
});

test.concurrent("EKS: rolls a node group, and upgrades a cluster", async () => {
  const upgrade = "eks update-cluster-version --name prod --kubernetes-version";
  await expect(aws(`${upgrade} 1.34`)).rejects.toThrow(/\(InvalidParameterException\).*must be updated/);

  const { update } = await aws("eks update-nodegroup-version --cluster-name prod --nodegroup-name web");

  const ended = await aws(`eks describe-update --name prod --nodegroup-name web --update-id ${update.id}`);
  expect(ended.update).toMatchObject({ type: "VersionUpdate", status: "Successful" });
  await aws("eks update-cluster-version --name dev --kubernetes-version 1.34");
  expect(await aws("eks describe-cluster --name dev --query cluster.version")).toBe("1.34");
});

test.concurrent("EKS: creates an add-on, and tags it by ARN", async () => {
  const { addon } = await aws("eks create-addon --cluster-name test --addon-name adot --tags a=1,b=2");

  await aws(`eks untag-resource --resource-arn ${addon.addonArn} --tag-keys a b`);
  await aws(`eks tag-resource --resource-arn ${addon.addonArn} --tags c=3`);

  expect(await aws(`eks list-tags-for-resource --resource-arn ${addon.addonArn}`)).toEqual({ tags: { c: "3" } });
});

test.concurrent("EC2: pages, filters, and names its elements as EC2 does", async () => {
  const { Subnets } = await aws("ec2 describe-subnets --filters Name=tag:Name,Values=eksctl-prod-*");
  const { Reservations } = await aws("ec2 describe-instances --filters Name=tag:Name,Values=prod-old-Node");
  const [instance] = Reservations[0].Instances;

  expect(Subnets.map(({ MapPublicIpOnLaunch }) => MapPublicIpOnLaunch)).toEqual([
    true,
    false,
    true,
    false,
    true,
    false,
  ]);
  expect(instance).toMatchObject({
    State: { Name: "running" },
    SecurityGroups: [{ GroupName: "eks-cluster-sg-prod" }],
  });
  expect((await aws(`ec2 describe-images --image-ids ${instance.ImageId}`)).Images).toMatchObject([
    { State: "available", Public: true, OwnerId: "602401143452" },
  ]);
  expect((await aws("ec2 describe-instance-types --instance-types g5.xlarge")).InstanceTypes).toMatchObject([
    { VCpuInfo: { DefaultVCpus: 4 }, GpuInfo: { Gpus: [{ Manufacturer: "NVIDIA" }] } },
  ]);
});

test.concurrent("EC2, IAM and EKS: builds a node group from nothing", async () => {
  const { vpcId, subnetIds } = await aws("eks describe-cluster --name test --query cluster.resourcesVpcConfig");
  const { GroupId } = await aws(`ec2 create-security-group --group-name db --description db --vpc-id ${vpcId}`);
  const data = {
    SecurityGroupIds: [GroupId],
    BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 40, Encrypted: true } }],
    TagSpecifications: [{ ResourceType: "instance", Tags: [{ Key: "team", Value: "a & b" }] }],
  };
  await aws("ec2 create-launch-template --launch-template-name own --launch-template-data", data);
  const Statement = [{ Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" }];
  const { Role } = await aws("iam create-role --role-name own --assume-role-policy-document", { Statement });
  for (const policy of ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"]) {
    await aws(`iam attach-role-policy --role-name own --policy-arn arn:aws:iam::aws:policy/${policy}`);
  }
  const group = "--cluster-name test --nodegroup-name own";

  await aws(`eks create-nodegroup ${group} --node-role ${Role.Arn} --launch-template name=own --subnets`, ...subnetIds);

  expect(await aws(`eks describe-nodegroup ${group} --query nodegroup.status`)).toBe("ACTIVE");
  expect(Role.AssumeRolePolicyDocument).toEqual({ Statement });
  expect((await aws("iam list-attached-role-policies --role-name own")).AttachedPolicies).toHaveLength(3);
  const { LaunchTemplateVersions } = await aws("ec2 describe-launch-template-versions --launch-template-name own");
  expect(LaunchTemplateVersions.map(({ LaunchTemplateData }) => LaunchTemplateData)).toEqual([data]);
});

test.concurrent("Auto Scaling: pages, and scales a managed group", async () => {
  const { AutoScalingGroups } = await aws(
    "autoscaling describe-auto-scaling-groups --filters Name=tag-key,Values=kubernetes.io/cluster/prod",
  );
  const name = AutoScalingGroups[0].AutoScalingGroupName;

  await aws(`autoscaling set-desired-capacity --auto-scaling-group-name ${name} --desired-capacity 4`);

  expect(AutoScalingGroups).toHaveLength(3);
  const { nodegroup } = await aws("eks describe-nodegroup --cluster-name prod --nodegroup-name web");
  expect(nodegroup.scalingConfig.desiredSize).toBe(4);
});

test.concurrent("SSM, STS and IAM: read", async () => {
  const name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/release_version";

  expect((await aws(`ssm get-parameter --name ${name}`)).Parameter.Value).toMatch(/^1\.33\.\d+-\d{8}$/);
  expect((await aws("sts get-caller-identity")).Account).toBe(sandbox.account);
  expect((await aws("iam list-open-id-connect-providers")).OpenIDConnectProviderList).toHaveLength(1);
});

test.concurrent.each([
  ["eks describe-cluster --name none", "ResourceNotFoundException"],
  ["ec2 describe-security-groups --group-ids sg-0", "InvalidGroup.NotFound"],
  ["autoscaling set-desired-capacity --auto-scaling-group-name none --desired-capacity 1", "ValidationError"],
  ["iam get-role --role-name none", "NoSuchEntity"],
  ["ssm get-parameter --name /none", "ParameterNotFound"],
  ["sts get-session-token", "InvalidAction"],
])("%s fails with %s", async (command, code) => {
  await expect(aws(command)).rejects.toThrow(`An error occurred (${code})`);
});
