import { expect, test } from "vitest";
import { capacityFindings } from "../../src/forecast/capacity/findings.ts";
import { observeCloudFacts } from "../../src/observe/cloud-facts.ts";
import { observeCluster } from "../../src/observe/cluster.ts";
import { withWeb } from "../support/files.ts";
import { UPDATE_MS, worldOf } from "../support/world.ts";

test.each([
  [{ vcpuQuota: 18, freeAddresses: { "us-west-2a": 40 } }, [], "Successful"],
  [{ vcpuQuota: 12 }, ["risk vcpu-quota-exceeded"], "Successful"],
  [{ vcpuQuota: 11 }, ["blocker vcpu-quota-exceeded"], "Failed"],
  [{ freeAddresses: { "us-west-2a": 0 } }, ["blocker subnet-addresses-short"], "Failed"],
  [{ notOffered: [{ type: "m5.large", zone: "us-west-2b" }] }, ["blocker instance-type-not-offered"], "Failed"],
])("under %j, a roll is forecast as %j, and is %s", async (limits, expected, status) => {
  const world = await worldOf(withWeb({ desiredCapacity: 3, version: "1.32" }), { limits });
  const { aws, ...found } = await world.context.reach({ name: "prod" });
  const facts = await observeCloudFacts(aws, await observeCluster(aws, found), []);
  const findings = capacityFindings(facts, [{ kind: "roll", group: "web" }]);
  expect(findings.map(({ severity, code }) => `${severity} ${code}`)).toEqual(expected);

  const { update } = await world.eks.updateNodegroupVersion({ clusterName: "prod", nodegroupName: "web" });
  world.pass(UPDATE_MS);
  const ended = await world.eks.describeUpdate({ name: "prod", nodegroupName: "web", updateId: update.id });
  expect(ended.update.status).toBe(status);
});
