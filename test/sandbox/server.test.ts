import { EKS, paginateListClusters } from "@aws-sdk/client-eks";
import { STS } from "@aws-sdk/client-sts";
import { expect, test } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { everyPage, refusal, sandboxOf } from "./harness.ts";
import { cluster, managed } from "./seeds.ts";

const threeClusters = ["a", "b", "c"].map((name) => cluster({ name }));

test("each region has its own clusters, in its own partition of one account", async () => {
  const aws = await sandboxOf([cluster({ account: "123456789012" }), cluster({ region: "cn-north-1" })]);
  const china = { ...aws.config, region: "cn-north-1" };

  expect(aws.account).toBe("123456789012");
  expect((await aws.cluster()).arn).toBe("arn:aws:eks:us-west-2:123456789012:cluster/prod");
  expect((await new EKS(china).describeCluster({ name: "prod" })).cluster.arn).toMatch(/^arn:aws-cn:eks:cn-north-1:/);
  expect((await new STS(china).getCallerIdentity({})).Arn).toBe("arn:aws-cn:iam::123456789012:user/sandbox");
  expect((await new EKS({ ...aws.config, region: "eu-west-1" }).listClusters({})).clusters).toEqual([]);
});

test("two seeds of one name and region are an error", async () => {
  await expect(startSandbox({ clusters: [cluster(), cluster()] })).rejects.toThrow("prod in us-west-2 is given twice");
});

test("a port that is taken is an error", async () => {
  const { endpoint } = await sandboxOf([]);

  await expect(startSandbox({ clusters: [], port: Number(new URL(endpoint).port) })).rejects.toThrow("EADDRINUSE");
});

test("ids are the same on every run", async () => {
  const seed = cluster({ nodeGroups: [managed("web")] });
  const [first, second] = [await sandboxOf(seed), await sandboxOf(seed)];

  expect(await second.cluster()).toEqual({ ...(await first.cluster()), endpoint: expect.any(String) });
  expect(await second.group("web")).toEqual(await first.group("web"));
});

test("pages are tiny, so that paging always runs", async () => {
  const { eks } = await sandboxOf(threeClusters);

  expect((await eks.listClusters({ maxResults: 100 })).clusters).toEqual(["a", "b"]);
  expect(await everyPage(paginateListClusters({ client: eks }, {}), "clusters")).toEqual(["a", "b", "c"]);
  expect(await refusal(eks.listClusters({ nextToken: "made-up" }))).toMatch(/^400 InvalidParameterException/);
});

test("with a latency, replies wait and pages have AWS's sizes", async () => {
  const { eks } = await sandboxOf(threeClusters, { latencyMs: 100 });
  const started = performance.now();

  expect((await eks.listClusters({})).clusters).toEqual(["a", "b", "c"]);
  expect(performance.now() - started).toBeGreaterThan(95);
});

test("every request is reported, even one that a fault strikes", async () => {
  const requests = [];
  const aws = await sandboxOf(cluster(), { onRequest: (request) => requests.push(request) });
  aws.inject({ kind: "throttle", action: "UpdateClusterVersion" });

  await aws.eks.listInsights({ clusterName: "prod" });
  await aws.autoScaling.describeAutoScalingGroups({});
  await refusal(aws.eks.updateClusterVersion({ name: "prod", version: "1.34" }));

  expect(requests).toEqual([
    { service: "eks", action: "ListInsights", mutating: false },
    { service: "autoscaling", action: "DescribeAutoScalingGroups", mutating: false },
    { service: "eks", action: "UpdateClusterVersion", mutating: true },
  ]);
});

test("an action that is not implemented gets the service's error for an unknown one", async () => {
  const { eks, ec2, iam, ssm } = await sandboxOf(cluster());

  expect(await refusal(eks.listFargateProfiles({ clusterName: "prod" }))).toBe(
    "404 UnknownOperationException: The sandbox does not implement GET /clusters/prod/fargate-profiles",
  );
  expect(await refusal(ec2.describeHosts({}))).toBe("400 InvalidAction: The sandbox does not implement DescribeHosts");
  expect(await refusal(iam.listUsers({}))).toBe("400 InvalidAction: The sandbox does not implement ListUsers");
  expect(await refusal(ssm.listDocuments({}))).toMatch(/^400 UnknownOperationException: The sandbox does not/);
});

test("a parameter that is not implemented is refused, never ignored", async () => {
  const { ec2 } = await sandboxOf(cluster());

  expect(await refusal(ec2.describeSubnets({ DryRun: true }))).toMatch(/does not implement the parameter DryRun/);
});

test("an unsigned request is refused", async () => {
  const { endpoint } = await sandboxOf(cluster());

  expect((await fetch(`${endpoint}/clusters`)).status).toBe(403);
});
