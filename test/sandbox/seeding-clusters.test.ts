import { paginateListAddons } from "@aws-sdk/client-eks";
import { expect, test } from "vitest";
import { everyPage, sandboxOf } from "./harness.ts";
import { cluster, managed } from "./seeds.ts";

const NETWORKING = ["coredns", "kube-proxy", "vpc-cni"];

async function placesOf({ ec2 }, SubnetIds) {
  const { Subnets } = await ec2.describeSubnets({ SubnetIds });
  return Subnets.map((subnet) => `${subnet.AvailabilityZone} ${subnet.MapPublicIpOnLaunch ? "public" : "private"}`);
}

test.each([
  [{ version: "1.18" }, "1.18"],
  [{ version: "latest" }, "1.36"],
  [{ version: "auto" }, "1.34"],
  [{ version: undefined, nodeGroups: [managed("a", { amiFamily: "AmazonLinux2" })] }, "1.32"],
  [{ version: undefined, nodeGroups: [managed("a", { amiFamily: "AmazonLinux2", ami: "ami-1" })] }, "1.34"],
])("version case %# is seeded", async (fields, version) => {
  const aws = await sandboxOf(cluster(fields));

  expect((await aws.cluster()).version).toBe(version);
});

test.each([
  [{}, NETWORKING],
  [{ disableDefaultAddons: true }, []],
  [{ format: "rafay-v3" }, ["aws-ebs-csi-driver", ...NETWORKING]],
  [{ format: "rafay-v1", disableEBSCSIDriver: true }, NETWORKING],
])("%j comes with the add-ons %j", async (fields, addons) => {
  const { eks } = await sandboxOf(cluster(fields));

  expect(await everyPage(paginateListAddons({ client: eks }, { clusterName: "prod" }), "addons")).toEqual(addons);
});

test("eksctl's cluster is public, with no key and no OIDC provider", async () => {
  const aws = await sandboxOf(cluster());
  const { resourcesVpcConfig, encryptionConfig, tags } = await aws.cluster();

  expect(resourcesVpcConfig).toMatchObject({ endpointPublicAccess: true, endpointPrivateAccess: false });
  expect(encryptionConfig).toBeUndefined();
  expect(tags).toEqual({
    "alpha.eksctl.io/cluster-name": "prod",
    "aws:cloudformation:stack-name": "eksctl-prod-cluster",
  });
  expect((await aws.iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList).toEqual([]);
});

test("Rafay's cluster is private, and what has no home in AWS is in its tags", async () => {
  const rafay = { labels: { env: "prod" }, blueprint: "base", blueprintVersion: "v2", credentials: "ops" };
  const aws = await sandboxOf(cluster({ format: "rafay-v3", ...rafay }));

  expect(await aws.cluster()).toMatchObject({
    resourcesVpcConfig: { endpointPublicAccess: false, endpointPrivateAccess: true },
    tags: {
      "alpha.rafay.io/cluster-name": "prod",
      "daytwo.io/label/env": "prod",
      "daytwo.io/blueprint": "base",
      "daytwo.io/blueprint-version": "v2",
      "daytwo.io/credentials": "ops",
    },
  });
});

test("the file's endpoints, key and OIDC provider show", async () => {
  const keyArn = "arn:aws:kms:eu-west-1:000000000000:key/1";
  const fields = { privateAccess: true, publicAccessCIDRs: ["192.0.2.0/24"], kmsKeyArn: keyArn, withOIDC: true };
  const aws = await sandboxOf(cluster(fields));
  const { resourcesVpcConfig, encryptionConfig, identity } = await aws.cluster();
  const [{ Arn }] = (await aws.iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList;
  const { Url } = await aws.iam.getOpenIDConnectProvider({ OpenIDConnectProviderArn: Arn });

  expect(resourcesVpcConfig).toMatchObject({ endpointPrivateAccess: true, publicAccessCidrs: ["192.0.2.0/24"] });
  expect(encryptionConfig).toEqual([{ resources: ["secrets"], provider: { keyArn } }]);
  expect(`https://${Url}`).toBe(identity.oidc.issuer);
});

test("each zone, even one of another region, gets a public and a private subnet", async () => {
  const nodeGroups = [managed("open"), managed("far", { availabilityZones: ["eu-west-1a"], privateNetworking: true })];
  const aws = await sandboxOf(cluster({ availabilityZones: ["us-west-2d"], nodeGroups }));

  expect((await aws.cluster()).resourcesVpcConfig.subnetIds).toHaveLength(4);
  expect(await placesOf(aws, (await aws.group("open")).subnets)).toEqual(["us-west-2d public", "eu-west-1a public"]);
  expect(await placesOf(aws, (await aws.group("far")).subnets)).toEqual(["eu-west-1a private"]);
});

test("the file's subnets exist as named, and a group finds them by name or id", async () => {
  const subnets = [
    { name: "us-west-2c", public: true },
    { name: "us-west-2c", public: false, id: "subnet-xxxx11" },
    { name: "inner", public: false, az: "us-west-2b", cidr: "10.1.0.0/24" },
  ];
  const group = managed("web", { subnets: ["inner", "us-west-2c", "subnet-unlisted"], privateNetworking: true });
  const aws = await sandboxOf(cluster({ subnets, nodeGroups: [group] }));
  const { subnetIds } = (await aws.cluster()).resourcesVpcConfig;

  expect(await placesOf(aws, subnetIds.slice(0, 3))).toEqual([
    "us-west-2c public",
    "us-west-2c private",
    "us-west-2b private",
  ]);
  expect((await aws.group("web")).subnets).toEqual([subnetIds[2], "subnet-xxxx11", "subnet-unlisted"]);
});

test("clusters that name the same subnet share its VPC", async () => {
  const subnets = [{ name: "us-west-2a", public: true, id: "subnet-1" }];
  const { eks } = await sandboxOf(["a", "b"].map((name) => cluster({ name, subnets })));
  const vpcOf = async (name) => (await eks.describeCluster({ name })).cluster.resourcesVpcConfig.vpcId;

  expect(await vpcOf("b")).toBe(await vpcOf("a"));
});
