import { expect, test } from "vitest";
import { cloudFactsSchema } from "../../src/model/snapshot.ts";
import { observeCloudFacts } from "../../src/observe/cloud-facts.ts";
import { observeCluster } from "../../src/observe/cluster.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { worldOf } from "../support/world.ts";

const STANDARD = "L-1216C47A";

async function factsOf(world, extra = []) {
  const { aws, ...found } = await world.context.reach({ name: "prod" });
  return observeCloudFacts(aws, await observeCluster(aws, found), extra);
}

test("both kinds of group are defined, with what their user data says and none of its text", async () => {
  const taints = [{ key: "own", value: "yes", effect: "NoSchedule" }];
  const world = await worldOf(
    cluster({
      managedNodeGroups: [
        group("web", { labels: { team: "shop" }, maxPodsPerNode: 20, preBootstrapCommands: ["echo hunter2"] }),
        group("cheap", { spot: true, instanceTypes: ["c5.xlarge"], ami: "ami-0123456789abcdef0" }),
      ],
      nodeGroups: [group("own", { instanceType: "m5.xlarge", labels: { team: "data" }, taints })],
      addons: [
        { name: "vpc-cni", configurationValues: '{"env":{"ENABLE_PREFIX_DELEGATION":"true","WARM_IP_TARGET":"3"}}' },
      ],
    }),
  );
  const facts = await factsOf(world, [{ instanceTypes: ["g5.xlarge"], spot: false }]);

  expect(cloudFactsSchema.parse(JSON.parse(JSON.stringify(facts)))).toEqual(facts);
  expect(JSON.stringify(facts)).not.toContain("hunter2");
  expect(facts).toMatchObject({
    groups: [
      { name: "cheap", spot: true, opaque: true },
      { name: "web", managed: true, labels: { team: "shop" }, maxPods: 20, opaque: false, size: 2 },
      { name: "own", managed: false, labels: { team: "data" }, taints, opaque: false, discoverable: false },
    ],
    instanceTypes: {
      "m5.large": { vcpus: 2, interfaces: 3, addressesPerInterface: 10 },
      "g5.xlarge": { accelerators: { "nvidia.com/gpu": 1 } },
    },
    offerings: { "g5.xlarge": ["us-west-2a", "us-west-2b", "us-west-2c"] },
    quotas: { [STANDARD]: { used: 12 }, "L-34B43A08": { used: 8 }, "L-DB2E81BA": { used: 0 } },
    cni: { isAddon: true, prefixes: true, customNetworking: false, warmAddresses: 3 },
    unread: [],
  });
  expect(facts.groups.flatMap(({ instanceIds }) => instanceIds)).toEqual(Object.keys(facts.instances));
  expect(Object.keys(facts.instances)).toHaveLength(6);
  expect(facts.subnets[facts.controlPlaneSubnets[0]].zoneId).toMatch(/^usw2-az\d$/);
});

test.each([
  ["GetServiceQuota", STANDARD, undefined],
  ["DescribeInstances", "instances", undefined],
  ["DescribeInstanceTypes", "instance-types", undefined],
  ["DescribeInstanceTypeOfferings", "offerings", 4],
])("a denied %s is recorded, and stops nothing", async (action, what, used) => {
  const world = await worldOf(withWeb());
  world.inject({ action, kind: "deny" });
  const { unread, quotas } = await factsOf(world);
  expect(unread).toEqual([{ what, reason: expect.stringContaining(`:${action}`) }]);
  expect(quotas[STANDARD]?.used).toBe(used);
});
