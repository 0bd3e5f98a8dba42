import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { expect, test } from "vitest";
import { refusal, sandboxOf, tagsOf } from "./harness.ts";
import { cluster, managed, selfManaged } from "./seeds.ts";

const one = { desiredCapacity: 1, minSize: 0, maxSize: 2 };

test("a filter on a cluster's tag follows launches, new tags and deletions", async () => {
  const aws = await sandboxOf(["a", "b"].map((name) => cluster({ name, nodeGroups: [managed("web", one)] })));
  const byKey = (name) => ({ Filters: [{ Name: "tag-key", Values: [`kubernetes.io/cluster/${name}`] }] });
  const instances = async (name) =>
    (await aws.ec2.describeInstances(byKey(name))).Reservations.flatMap(({ Instances }) => Instances);
  const groups = async (name) => (await aws.autoScaling.describeAutoScalingGroups(byKey(name))).AutoScalingGroups;
  const tag = { Key: "kubernetes.io/cluster/c", Value: `<"it's" & so>` };
  const [{ AutoScalingGroupName: name, Instances }] = await groups("a");
  expect(await instances("*")).toHaveLength(2);

  await aws.ec2.createTags({ Resources: [Instances[0].InstanceId], Tags: [tag] });
  expect((await instances("c")).map(tagsOf)).toMatchObject([{ [tag.Key]: tag.Value }]);
  expect(await groups("c")).toEqual([]);

  const onGroup = { ResourceId: name, ResourceType: "auto-scaling-group", PropagateAtLaunch: true };
  await aws.autoScaling.createOrUpdateTags({ Tags: [{ ...onGroup, Key: "kubernetes.io/cluster/d" }] });
  expect(await groups("d")).toHaveLength(1);
  await aws.autoScaling.setDesiredCapacity({ AutoScalingGroupName: name, DesiredCapacity: 2 });
  expect(await instances("d")).toHaveLength(1);

  await aws.eks.deleteNodegroup({ clusterName: "a", nodegroupName: "web" });
  aws.pass();
  expect([await instances("a"), await groups("a")]).toEqual([[], []]);
  expect(await instances("b")).toHaveLength(1);
});

test("clusters of one name in two regions each have their own roles in their stacks", async () => {
  const regions = ["us-west-2", "eu-west-1"];
  const { cloud } = await sandboxOf(regions.map((region) => cluster({ region, nodeGroups: [selfManaged("old")] })));

  const roles = regions.map((region) =>
    cloud
      .region(region)
      .stacks.get("eksctl-prod-nodegroup-old")
      .resources.filter(({ type }) => type === "AWS::IAM::Role"),
  );

  expect(roles.map(({ length }) => length)).toEqual([1, 1]);
  expect(roles[0][0].id).not.toBe(roles[1][0].id);
});

test("a rate limit lets a burst through, refills with time, and is kept for each service and region", async () => {
  const { eks, ec2, config, pass } = await sandboxOf(cluster(), { rateLimit: 2 });
  const thrice = async (call) => {
    const answers = await Promise.all([call(), call(), call()].map(refusal));
    return answers.map((text) => text.split(":")[0]).sort();
  };
  const list = () => eks.listClusters({});
  const throttled = "429 TooManyRequestsException";
  const burst = [throttled, "accepted", "accepted"];

  expect(await thrice(list)).toEqual(burst);
  expect(await thrice(() => ec2.describeSubnets({}))).toEqual(["503 RequestLimitExceeded", "accepted", "accepted"]);
  expect(await thrice(() => new EKS({ ...config, region: "eu-west-1" }).listClusters({}))).toEqual(burst);
  pass(500);
  expect(await thrice(list)).toEqual([throttled, throttled, "accepted"]);
  pass(60_000);
  expect(await thrice(list)).toEqual(burst);
});

test("the enabled regions are the partition's default ones, and those with a cluster", async () => {
  const { ec2, config } = await sandboxOf(
    ["us-west-2", "af-south-1", "cn-north-1"].map((region) => cluster({ region })),
  );
  const Filters = [{ Name: "opt-in-status", Values: ["opted-in"] }];

  expect((await ec2.describeRegions({})).Regions).toHaveLength(18);
  expect((await ec2.describeRegions({ Filters })).Regions).toEqual([
    { RegionName: "af-south-1", Endpoint: "ec2.af-south-1.amazonaws.com", OptInStatus: "opted-in" },
  ]);
  const { Regions } = await new EC2({ ...config, region: "cn-north-1" }).describeRegions({});
  expect(Regions.map(({ RegionName }) => RegionName)).toEqual(["cn-north-1", "cn-northwest-1"]);
});
