import { expect, onTestFinished, test } from "vitest";
import { describeInsight } from "../../src/fleet/insights.ts";
import { checkUpgrade } from "../../src/fleet/upgrade-check.ts";
import { cluster, group } from "../support/files.ts";
import { alter, byName, namesOf, sharedFleet } from "./fleet.ts";

const world = sharedFleet([
  cluster({
    managedNodeGroups: [group("web"), group("old", { version: "1.32", amiFamily: "AmazonLinux2" })],
    nodeGroups: [group("own", { version: "1.31" })],
    addons: [{ name: "kube-proxy", version: "v1.33.0-eksbuild.1" }],
  }),
  cluster({ metadata: { name: "skewed" }, nodeGroups: [group("own", { version: "1.30" })] }),
  cluster({ metadata: { name: "stranded" }, addons: [{ name: "rare", version: "v1.0.0-eksbuild.1" }] }),
  cluster({ version: "1.36", metadata: { name: "newest" } }),
]);
const check = (options = {}, name = "prod") =>
  world.fleet().visit(name, (at) => checkUpgrade(at, options, world.clock.now()));
const insight = (wanted) => world.visit(({ site }) => describeInsight(site.aws, "prod", wanted));
const add = (fields) =>
  onTestFinished(
    world.addInsight({ cluster: "prod", name: "Removed APIs", kubernetesVersion: "1.34", status: "ERROR", ...fields }),
  );

test("what an apply sees to is told, and leaves a cluster ready", async () => {
  const found = await check();
  expect(found).toMatchObject({ nextVersion: "1.34", ready: true, insights: [], controlPlane: { status: "PASS" } });
  expect(found.skew.nodegroups).toEqual([
    { name: "old", version: "1.32", minorsBehind: 1, blocking: false },
    { name: "own", version: "1.31", minorsBehind: 2, blocking: false },
    { name: "web", version: "1.33", minorsBehind: 0, blocking: false },
  ]);
  expect(byName(found.skew.addons, ({ compatibleWithNext }) => compatibleWithNext)).toEqual({
    coredns: true,
    "kube-proxy": false,
    "vpc-cni": true,
  });
  expect(found.skew.findings).toEqual([
    "old is 1 minor behind, and has to reach 1.33 first. An apply that upgrades the cluster rolls it.",
    "AWS has no AL2_x86_64 image for 1.34, so old cannot follow. Give it another amiFamily.",
    "kube-proxy v1.33.0-eksbuild.1 is not for 1.34. Unless the file pins it, an apply takes it to v1.34.0-eksbuild.2.",
  ]);
});

test("a group three minors behind stands in the way", async () => {
  expect(await check({}, "skewed")).toMatchObject({
    ready: false,
    skew: { nodegroups: [{ minorsBehind: 3, blocking: true }] },
  });
});

test("so does an add-on with no version for the next minor", async () => {
  expect(await check({}, "stranded")).toMatchObject({
    ready: false,
    skew: { findings: ["EKS has no version of rare for 1.34. Wait for one, or remove the add-on."] },
  });
});

test("the newest minor has no next", async () => {
  expect(await check({}, "newest")).toMatchObject({
    nextVersion: undefined,
    errors: undefined,
    skew: { findings: undefined },
  });
});

test.each([
  [{}, false],
  [{ status: "UNKNOWN" }, false],
  [{ status: "WARNING" }, true],
  [{ category: "MISCONFIGURATION" }, true],
  [{ name: "EKS add-on version compatibility" }, true],
])("with the insight %j, ready is %s, though it is not shown", async (fields, ready) => {
  add(fields);
  expect(await check({ category: "ROLLBACK_READINESS" })).toMatchObject({ ready, insights: [] });
});

test("insights are picked by status and category", async () => {
  add({});
  add({ name: "Hybrid nodes", category: "MISCONFIGURATION", status: "WARNING" });
  expect((await check()).insights).toMatchObject([
    { name: "Removed APIs", status: "ERROR", kubernetesVersion: "1.34" },
  ]);
  expect((await check({ showPassing: true })).insights).toHaveLength(5);
  expect(namesOf((await check({ category: "MISCONFIGURATION" })).insights)).toEqual(["Hybrid nodes"]);
});

test.each([
  [{ issues: [{ code: "Ec2SubnetNotFound", message: "A subnet is gone." }] }, "FAIL"],
  [{ status: "UPDATING" }, "WARN"],
])("a control plane with %j is not ready", async (fields, status) => {
  alter(world.record(), fields);
  expect(await check()).toMatchObject({ ready: false, controlPlane: { status } });
});

test("a cluster that is not all read is not ready, and the rest is still told", async () => {
  for (const action of ["ListInsights", "DescribeNodegroup"]) world.fail("deny", action);
  const { ready, errors, skew } = await check();
  expect(ready).toBe(false);
  expect(errors).toEqual([
    expect.stringContaining("eks:DescribeNodegroup"),
    expect.stringContaining("eks:ListInsights"),
  ]);
  expect(skew.findings).toEqual([
    "old could not be read.",
    "web could not be read.",
    expect.stringMatching(/^kube-proxy/),
  ]);
});

test("one insight is found by a part of its name, or the start of its id", async () => {
  const deprecationDetails = [{ usage: "/apis/a/v1beta1", replacedWith: "/apis/a/v1", stopServingVersion: "1.34" }];
  add({
    recommendation: "Move on.",
    resources: [{ kubernetesResourceUri: "/apis/a/b" }],
    categorySpecificSummary: { deprecationDetails },
  });
  const found = await insight("removed api");
  expect(found).toMatchObject({
    name: "Removed APIs",
    recommendation: "Move on.",
    resources: ["/apis/a/b"],
    deprecations: deprecationDetails,
  });
  expect(await insight(found.id.slice(0, 4))).toEqual(found);
  await expect(insight("skew")).rejects.toThrow(/^Several insights match "skew".*Kubelet.*kube-proxy/);
  await expect(insight("etcd")).rejects.toThrow('No insight matches "etcd".');
});
