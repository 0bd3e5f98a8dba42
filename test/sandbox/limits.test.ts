import { paginateDescribeInstanceTypeOfferings, paginateDescribeSubnets } from "@aws-sdk/client-ec2";
import { ServiceQuotas } from "@aws-sdk/client-service-quotas";
import { expect, test } from "vitest";
import { everyPage, refusal, sandboxOf } from "./harness.ts";
import { cluster, managed } from "./seeds.ts";

const [A, B, C] = ["us-west-2a", "us-west-2b", "us-west-2c"];
const WEB = { clusterName: "prod", nodegroupName: "web" };

/** Three nodes of 2 vCPUs and 20 addresses, one in each zone, a version behind. */
const limited = (limits) =>
  sandboxOf(cluster({ nodeGroups: [managed("web", { desiredCapacity: 3, maxSize: 9, version: "1.32" })] }), { limits });

const roll = (aws) => aws.finish(aws.eks.updateNodegroupVersion(WEB), { nodegroupName: "web" });
const scale = (aws, desiredSize) =>
  aws.finish(aws.eks.updateNodegroupConfig({ ...WEB, scalingConfig: { desiredSize } }), { nodegroupName: "web" });

async function create(aws, fields = {}) {
  const { nodeRole, subnets } = await aws.group("web");
  const scalingConfig = { minSize: 2, desiredSize: 2, maxSize: 2 };
  await aws.eks.createNodegroup({ ...WEB, nodegroupName: "new", nodeRole, subnets, scalingConfig, ...fields });
  aws.pass();
  const { status, health } = await aws.group("new");
  return [status, ...health.issues.map(({ code, message }) => `${code}: ${message}`)].join(" ");
}

test("Service Quotas gives each vCPU quota, and knows no other", async () => {
  const quotas = new ServiceQuotas((await limited({ vcpuQuota: 32 })).config);
  const get = (QuotaCode) => quotas.getServiceQuota({ ServiceCode: "ec2", QuotaCode });
  expect((await get("L-3819A6DF")).Quota).toMatchObject({
    Value: 32,
    QuotaName: "All G and VT Spot Instance Requests",
  });
  expect(await refusal(get("L-00000000"))).toMatch(/^400 NoSuchResourceException/);
});

test("a type is offered in each zone, but for large GPUs in the fourth and what the limits take out", async () => {
  const { ec2 } = await limited({ notOffered: [{ type: "m5.large", zone: A }] });
  const where = async (type, LocationType) => {
    const request = { LocationType, Filters: [{ Name: "instance-type", Values: [type] }] };
    const offers = await everyPage(
      paginateDescribeInstanceTypeOfferings({ client: ec2 }, request),
      "InstanceTypeOfferings",
    );
    return offers.map(({ Location }) => Location);
  };
  expect(await where("p4d.24xlarge", "availability-zone")).toEqual([A, B, C]);
  expect(await where("m5.large", "availability-zone-id")).toEqual(["usw2-az2", "usw2-az3", "usw2-az4"]);
  expect(await where("m5.large")).toEqual(["us-west-2"]);
});

test("a subnet's free addresses fall with each node and its pods", async () => {
  const aws = await limited({ freeAddresses: { [A]: 50 } });
  const { subnets: SubnetIds } = await aws.group("web");
  const free = async () =>
    (await everyPage(paginateDescribeSubnets({ client: aws.ec2 }, { SubnetIds }), "Subnets")).map(
      (subnet) => subnet.AvailableIpAddressCount,
    );
  expect(await free()).toEqual([50, 4071, 4071]);
  await scale(aws, 6);
  expect(await free()).toEqual([30, 4051, 4051]);
});

test.each([
  [{ vcpuQuota: 10 }, {}, /^ACTIVE$/],
  [{ vcpuQuota: 9 }, {}, /^CREATE_FAILED AsgInstanceLaunchFailures.*VcpuLimitExceeded/],
  [{ vcpuQuota: 4 }, { capacityType: "SPOT" }, /^ACTIVE$/],
  [{ vcpuQuota: 3 }, { capacityType: "SPOT" }, /^CREATE_FAILED .*MaxSpotInstanceCountExceeded/],
  [{ freeAddresses: { [A]: 0 } }, {}, /^ACTIVE$/],
  [{ freeAddresses: { [A]: 0, [B]: 0, [C]: 12 } }, {}, /^CREATE_FAILED InsufficientFreeAddresses/],
  [{ notOffered: [{ type: "t3.medium", zone: C }] }, {}, /^CREATE_FAILED .*t3.medium is not supported in us-west-2c/],
  [{ notOffered: [{ type: "t3.medium", zone: C }] }, { instanceTypes: ["t3.medium", "m5.large"] }, /^ACTIVE$/],
])("under %j, creating two nodes with %j ends as %s", async (limits, fields, outcome) => {
  expect(await create(await limited(limits), fields)).toMatch(outcome);
});

test.each([
  [{ vcpuQuota: 12 }, "Successful"],
  [{ vcpuQuota: 11 }, "Failed"],
  [{ freeAddresses: { [B]: 20 } }, "Successful"],
  [{ freeAddresses: { [B]: 0 } }, "Failed"],
])("a roll needs a new node in each zone: under %j it is %s", async (limits, status) => {
  const aws = await limited(limits);
  const errors = status === "Failed" ? [{ errorCode: "NodeCreationFailure" }] : [];
  expect(await roll(aws)).toMatchObject({ status, errors });
  expect((await aws.group("web")).status).toBe("ACTIVE");
  expect((await aws.scalingGroupTagged("eks:nodegroup-name", "web")).Instances).toHaveLength(3);
});

test.each([
  [6, "Successful"],
  [5, "Failed"],
])(
  "a minimal roll needs no room, only a quota that is not passed already: with %i it is %s",
  async (vcpuQuota, status) => {
    const aws = await limited({ vcpuQuota });
    const updateConfig = { maxUnavailable: 1, updateStrategy: "MINIMAL" };
    await aws.finish(aws.eks.updateNodegroupConfig({ ...WEB, updateConfig }), { nodegroupName: "web" });
    expect((await roll(aws)).status).toBe(status);
  },
);

test("a group that cannot reach its size is degraded until it is scaled back", async () => {
  const aws = await limited({ vcpuQuota: 8 });
  await scale(aws, 5);
  expect(await aws.group("web")).toMatchObject({
    status: "DEGRADED",
    health: { issues: [{ code: "AsgInstanceLaunchFailures" }] },
  });
  await scale(aws, 4);
  expect(await aws.group("web")).toMatchObject({ status: "ACTIVE", health: { issues: [] } });
});

test.each([
  [4, "Failed"],
  [5, "Successful"],
])("upgrading the control plane with %i free addresses in a subnet is %s", async (free, status) => {
  const aws = await sandboxOf(cluster(), { limits: { freeAddresses: { [A]: free } } });
  expect((await aws.finish(aws.eks.updateClusterVersion({ name: "prod", version: "1.34" }))).status).toBe(status);
});

test.each([
  [{ freeAddresses: { "eu-west-1a": 1 } }, "no subnet or zone eu-west-1a"],
  [{ notOffered: [{ type: "m5.lage", zone: A }] }, "no instance type m5.lage"],
  [{ strayInterfaces: ["api"] }, "no node group api"],
])("a limit on something that does not exist is refused: %j", async (limits, message) => {
  await expect(limited(limits)).rejects.toThrow(message);
});
