import { expect, test } from "vitest";
import { refusal, sandboxOf, UPDATE_MS } from "./harness.ts";
import { cluster, managed } from "./seeds.ts";

const upgrade = { name: "prod", version: "1.34" };

test.each([
  ["throttle", "429 TooManyRequestsException", "503 RequestLimitExceeded", "400 Throttling", "400 ThrottlingException"],
  ["server-error", "500 ServerException", "500 InternalError", "500 InternalFailure", "500 InternalServerError"],
  ["deny", "403 AccessDeniedException", "403 UnauthorizedOperation", "403 AccessDenied", "400 AccessDeniedException"],
  ["expired-token", "403 ExpiredTokenException", "400 RequestExpired", "403 ExpiredToken", "400 ExpiredTokenException"],
])("%s takes each service's own form", async (kind, ...expected) => {
  const { eks, ec2, sts, ssm, inject } = await sandboxOf(cluster());
  inject({ kind, action: "*" });

  const calls = [
    eks.listClusters({}),
    ec2.describeSubnets({}),
    sts.getCallerIdentity({}),
    ssm.getParameter({ Name: "x" }),
  ];

  expect((await Promise.all(calls.map(refusal))).map((text) => text.split(":")[0])).toEqual(expected);
});

test("a denial names the IAM action, strikes no other call, and can be lifted", async () => {
  const aws = await sandboxOf(cluster());
  const lift = aws.inject({ kind: "deny", action: "DescribeCluster" });

  expect(await refusal(aws.cluster())).toMatch(/is not authorized to perform: eks:DescribeCluster/);
  expect(await refusal(aws.eks.listClusters({}))).toBe("accepted");
  lift();
  expect(await refusal(aws.cluster())).toBe("accepted");
});

test("a fault strikes only as many times as it is told to", async () => {
  const aws = await sandboxOf(cluster());
  aws.inject({ kind: "throttle", action: "*", times: 2 });

  expect(await refusal(aws.cluster())).toMatch(/^429/);
  expect(await refusal(aws.cluster())).toMatch(/^429/);
  expect(await refusal(aws.cluster())).toBe("accepted");
});

test.each([
  ["drop", 0],
  ["lose-reply", 1],
])("%s closes the connection, having started %i updates", async (kind, updates) => {
  const { eks, inject } = await sandboxOf(cluster());
  inject({ kind, action: "UpdateClusterVersion" });

  await expect(eks.updateClusterVersion(upgrade)).rejects.toMatchObject({ code: "ECONNRESET" });
  expect((await eks.listUpdates({ name: "prod" })).updateIds).toHaveLength(updates);
});

test("a hung call is never answered, and does not keep the sandbox from closing", async () => {
  const { eks, inject, close } = await sandboxOf(cluster());
  inject({ kind: "hang", action: "ListClusters" });
  const hung = refusal(eks.listClusters({}));

  expect(await refusal(eks.listClusters({}, { abortSignal: AbortSignal.timeout(100) }))).toMatch(/AbortError/);
  await close();
  expect(await hung).toMatch(/socket hang up|ECONNRESET/);
});

test("a failed update changes nothing, and the cluster is active again", async () => {
  const aws = await sandboxOf(cluster());
  aws.inject({ kind: "fail-update", action: "*", times: 1 });
  await aws.eks.startInsightsRefresh({ clusterName: "prod" });

  expect(await aws.finish(aws.eks.updateClusterVersion(upgrade))).toMatchObject({
    status: "Failed",
    errors: [{ errorCode: "InsufficientFreeAddresses" }],
  });
  expect(await aws.cluster()).toMatchObject({ version: "1.33", status: "ACTIVE" });
  expect((await aws.finish(aws.eks.updateClusterVersion(upgrade))).status).toBe("Successful");
});

test.each([
  [false, "PodEvictionFailure"],
  [true, "NodeCreationFailure"],
])("a failed roll with force %s reports %s", async (force, errorCode) => {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web", { version: "1.32" })] }));
  aws.inject({ kind: "fail-update", action: "UpdateNodegroupVersion" });
  const web = { nodegroupName: "web" };

  const update = await aws.finish(aws.eks.updateNodegroupVersion({ clusterName: "prod", ...web, force }), web);

  expect(update).toMatchObject({ status: "Failed", errors: [{ errorCode }] });
  expect((await aws.group("web")).version).toBe("1.32");
});

test("a stalled update stays in progress until the fault is removed", async () => {
  const aws = await sandboxOf(cluster());
  const release = aws.inject({ kind: "stall-update", action: "UpdateClusterVersion", times: 1 });
  const started = await aws.eks.updateClusterVersion(upgrade);
  aws.pass(100 * UPDATE_MS);

  expect((await aws.finish(started)).status).toBe("InProgress");
  release();
  expect(await aws.cluster()).toMatchObject({ version: "1.34", status: "ACTIVE" });
});
