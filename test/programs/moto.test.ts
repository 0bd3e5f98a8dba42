import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { expect, onTestFinished, test } from "vitest";
import { submit } from "../../src/engine/apply.ts";
import { Context } from "../../src/engine/context.ts";
import { plan } from "../../src/engine/plan.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { cluster, rafay, scratch } from "../support/files.ts";
import { desiredOf, worldOf } from "../support/world.ts";
import { startMoto } from "./moto-harness.ts";

// moto is someone else's reading of AWS's documentation, and so a second opinion on daytwo's calls and on the sandbox.
// Its instances never become nodes, so the groups here have no pods to move.

const region = "us-west-2";

/** Changing calls that moto has to have taken, or the test has shown less than it seems to. */
const CALLS = `AddRoleToInstanceProfile AssumeRole AttachRolePolicy CreateAutoScalingGroup CreateInstanceProfile
  CreateLaunchTemplate CreateLaunchTemplateVersion CreateOpenIDConnectProvider CreateOrUpdateTags CreateRole CreateTags
  DeleteAutoScalingGroup DeleteInstanceProfile DeleteLaunchTemplate DeleteRole DeleteTags DetachRolePolicy
  RemoveRoleFromInstanceProfile ResumeProcesses SuspendProcesses TagRole TerminateInstanceInAutoScalingGroup
  UpdateAutoScalingGroup`.split(/\s+/);

/** A cluster `prod` in moto, and daytwo pointed at it. */
async function clusterInMoto() {
  const { endpoint: server, certificateAuthority } = await (await worldOf(cluster())).cluster();
  const { endpoint, answered } = await startMoto({ endpoint: server, certificateAuthority });
  const config = { endpoint, region };
  const [eks, ec2, iam, scaling, kms] = [EKS, EC2, IAM, AutoScaling, KMS].map((Client) => new Client(config));
  let now = Date.now();
  const clock = {
    now: () => now,
    sleep: async (ms) => {
      now += ms;
    },
  };
  const context = new Context({ ...config, clock, home: scratch().path });
  onTestFinished(() => context.close());

  const { Subnets } = await ec2.describeSubnets({});
  const { VpcId: vpcId } = Subnets[0];
  const securityGroup = async (GroupName) =>
    (await ec2.createSecurityGroup({ VpcId: vpcId, GroupName, Description: GroupName })).GroupId;
  // moto shows the network as it is given, and the SDK would leave out the fields that EKS fills in.
  const resourcesVpcConfig = {
    vpcId,
    subnetIds: Subnets.slice(0, 2).map(({ SubnetId }) => SubnetId),
    clusterSecurityGroupId: await securityGroup("cluster"),
    endpointPublicAccess: true,
    publicAccessCidrs: ["0.0.0.0/0"],
  };
  await fetch(`${endpoint}/clusters`, {
    method: "POST",
    headers: {
      authorization: `AWS4-HMAC-SHA256 Credential=dummy/20260101/${region}/eks/aws4_request`,
      "content-type": "application/json",
    },
    body: JSON.stringify({
      name: "prod",
      version: "1.33",
      roleArn: "arn:aws:iam::123456789012:role/eks",
      resourcesVpcConfig,
    }),
  });

  const planOf = (file, options = {}) => plan(context, desiredOf(file), options);
  async function apply(file, options = {}) {
    const made = await planOf(file, options);
    expect(made.refusals).toEqual([]);
    const { tasks } = await runTaskset(context, await submit(context, made, { accept: ["all"] }));
    expect(tasks.filter(({ status }) => status !== "succeeded")).toEqual([]);
    return tasks.map(({ id }) => id);
  }
  async function converge(file, options = {}) {
    const ids = await apply(file, options);
    expect(await planOf(file, options)).toMatchObject({ steps: [], refusals: [] });
    return ids;
  }
  return { eks, ec2, iam, scaling, kms, answered, securityGroup, planOf, apply, converge };
}

test("the operations converge against moto too, as far as it implements their calls", async () => {
  const { eks, ec2, iam, scaling, kms, answered, securityGroup, planOf, apply, converge } = await clusterInMoto();
  const { Images } = await ec2.describeImages({ Filters: [{ Name: "architecture", Values: ["x86_64"] }] });
  const [ami, nextAmi] = Images.filter(({ Platform }) => !Platform).map(({ ImageId }) => ImageId);
  const empty = { ami, desiredCapacity: 0, minSize: 0, maxSize: 2 };
  const web = {
    name: "web",
    ...empty,
    labels: { a: "1" },
    securityGroups: { attachIDs: [await securityGroup("extra")] },
  };
  const own = { name: "own", ...empty, tags: { team: "a", gone: "x" } };
  // moto forgets a group's distribution at any update that leaves it out, so this group gets no other change.
  const mixed = {
    name: "mixed",
    ...empty,
    instancesDistribution: { instanceTypes: ["m5.large"], onDemandPercentageAboveBaseCapacity: 0 },
  };
  const describeWeb = async () =>
    (await eks.describeNodegroup({ clusterName: "prod", nodegroupName: "web" })).nodegroup;
  const scalingGroups = async () => (await scaling.describeAutoScalingGroups({})).AutoScalingGroups;

  await converge(rafay(cluster({ iam: { withOIDC: true } }), { labels: { env: "dev", gone: "x" } }));
  await converge(rafay(cluster(), { labels: { env: "prod" } }));
  expect((await eks.describeCluster({ name: "prod" })).cluster.tags).toEqual({ "daytwo.io/label/env": "prod" });
  expect((await iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList).toHaveLength(1);

  await converge(cluster({ managedNodeGroups: [web], nodeGroups: [own, mixed] }));
  const { AutoScalingGroupName } = (await scalingGroups()).find(({ MixedInstancesPolicy }) => !MixedInstancesPolicy);
  await scaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 1 });
  await converge(cluster({ nodeGroups: [{ name: "own", tags: { team: "c" }, desiredCapacity: 0 }] }));
  await converge(
    cluster({
      managedNodeGroups: [{ ...web, maxSize: 3, labels: { b: "2" }, taints: [{ key: "k", effect: "NoSchedule" }] }],
      nodeGroups: [
        { ...own, maxSize: 5, tags: { team: "b" }, ami: nextAmi },
        { ...mixed, instancesDistribution: { instanceTypes: ["m5.large", "m5a.large"], maxPrice: 0.1 } },
      ],
    }),
  );
  await converge(cluster({ managedNodeGroups: [{ name: "web", spot: true }] }), { allowReplace: true });
  expect(await describeWeb()).toMatchObject({
    capacityType: "SPOT",
    labels: { b: "2" },
    scalingConfig: { maxSize: 3 },
  });
  expect((await scalingGroups()).sort((a, b) => b.MaxSize - a.MaxSize)).toMatchObject([
    {
      MaxSize: 5,
      Tags: expect.arrayContaining([expect.objectContaining({ Key: "team", Value: "b" })]),
      LaunchTemplate: { Version: "2" },
    },
    { MixedInstancesPolicy: { InstancesDistribution: { SpotMaxPrice: "0.1" } } },
  ]);

  await converge(cluster(), { prune: true });
  expect([
    await scalingGroups(),
    (await ec2.describeLaunchTemplates({})).LaunchTemplates,
    (await iam.listRoles({})).Roles,
  ]).toEqual([[], [], []]);

  const credentials = { type: "Role", arn: "arn:aws:iam::123456789012:role/deployer", externalId: "shared-secret" };
  const definition = {
    apiVersion: "infra.k8smgmt.io/v3",
    kind: "Credentials",
    metadata: { name: "ci" },
    spec: { provider: "aws", credentials },
  };
  await converge([rafay(cluster(), { cloudCredentials: "ci" }), definition]);

  // moto cannot attach a key, so that is only planned.
  const keyARN = (await kms.createKey({ KeyUsage: "ENCRYPT_DECRYPT", KeySpec: "SYMMETRIC_DEFAULT" })).KeyMetadata.Arn;
  expect(await planOf(cluster({ secretsEncryption: { keyARN } }))).toMatchObject({
    refusals: [],
    steps: [{ id: "cluster.encryption:prod" }],
  });

  await apply(cluster({ vpc: { clusterEndpoints: { privateAccess: true } } }));
  expect((await eks.describeCluster({ name: "prod" })).cluster.resourcesVpcConfig.endpointPrivateAccess).toBe(true);
  expect(CALLS.filter((action) => !answered.has(action))).toEqual([]);
});
