import { expect, test } from "vitest";
import { refusal, UPDATE_MS } from "./harness.ts";
import { instanceOf, namesOf, running } from "./kubernetes-harness.ts";
import { barePod, budget, daemonSet, deployment } from "./manifests.ts";
import { managed, selfManaged } from "./seeds.ts";

const web = { clusterName: "prod", nodegroupName: "web" };
const outdated = (fields = {}) => [managed("web", { version: "1.32", desiredCapacity: 3, ...fields })];
const guarded = (replicas) => [deployment("db", replicas), budget("db", { minAvailable: "100%" })];
const minors = async (aws) =>
  (await aws.nodes()).map(({ status }) => status.nodeInfo.kubeletVersion.slice(1, 5)).sort();
const cordoned = async (aws) => (await aws.nodes()).filter(({ spec }) => spec.unschedulable);
const configure = (aws, input) =>
  aws.finish(aws.eks.updateNodegroupConfig({ ...web, ...input }), { nodegroupName: "web" });

/** Starts a roll, and returns what lets time pass and looks at it. */
async function startRoll(aws, input = {}) {
  const { update } = await aws.eks.updateNodegroupVersion({ ...web, ...input });
  return async (ms) => {
    aws.pass(ms);
    return (await aws.eks.describeUpdate({ name: "prod", nodegroupName: "web", updateId: update.id })).update;
  };
}

test("every instance is a Node, with its group's labels and taints and what the kubelet leaves", async () => {
  const taints = [{ key: "batch", value: "yes", effect: "NoSchedule" }];
  const aws = await running(
    [],
    [
      managed("web", { desiredCapacity: 1, labels: { tier: "front" } }),
      selfManaged("own", { desiredCapacity: 1, taints, maxPodsPerNode: 40, instanceTypes: ["m6g.xlarge"] }),
    ],
  );
  const nodes = await aws.nodes();
  const [managedNode, ownNode] = ["web", "own"].map((name) =>
    nodes.find(({ metadata }) => metadata.labels["alpha.eksctl.io/nodegroup-name"] === name),
  );
  const [{ InstanceId, AvailabilityZone }] = (await aws.scalingGroupTagged("eks:nodegroup-name", "web")).Instances;

  expect(managedNode).toMatchObject({
    metadata: {
      labels: { tier: "front", "eks.amazonaws.com/nodegroup": "web", "topology.kubernetes.io/zone": AvailabilityZone },
    },
    spec: { providerID: `aws:///${AvailabilityZone}/${InstanceId}` },
    status: { allocatable: { cpu: "1930m", pods: "29" } },
  });
  expect(ownNode).toMatchObject({
    metadata: { labels: { "kubernetes.io/arch": "arm64" } },
    spec: { taints },
    status: { allocatable: { cpu: "3920m", pods: "40" } },
  });
  expect((await aws.get("/api/v1/pods")).items).toEqual([]);
});

test("new labels and taints reach running Nodes, and NoExecute throws pods off whatever their budget", async () => {
  const aws = await running(guarded(1), [managed("web", { desiredCapacity: 1, labels: { old: "1" } })]);
  const [name] = namesOf(await aws.nodes());
  await aws.send("PATCH", `/api/v1/nodes/${name}`, {
    metadata: { labels: { mine: "1" } },
    spec: { unschedulable: true },
  });

  await configure(aws, {
    labels: { addOrUpdateLabels: { new: "2" }, removeLabels: ["old"] },
    taints: { addOrUpdateTaints: [{ key: "out", effect: "NO_EXECUTE" }] },
  });

  const [{ metadata, spec }] = await aws.nodes();
  expect([metadata.name, metadata.labels.old, metadata.labels.new, metadata.labels.mine]).toEqual([
    name,
    undefined,
    "2",
    "1",
  ]);
  expect(spec.taints.map(({ key }) => key)).toEqual(["node.kubernetes.io/unschedulable", "out"]);
  expect(await aws.phases("db")).toEqual(["Pending"]);
});

test("a roll surges, cordons, drains and scales back, in exactly the update time", async () => {
  const aws = await running(
    [deployment("app", 3), budget("app", { maxUnavailable: 1 }), daemonSet("agent"), barePod("bare")],
    outdated(),
  );
  const after = await startRoll(aws);

  await after(UPDATE_MS * 0.15);
  expect([(await aws.nodes()).length, (await cordoned(aws)).length]).toEqual([9, 3]);
  expect((await aws.group("web")).scalingConfig).toEqual({ minSize: 3, maxSize: 3, desiredSize: 3 });
  expect((await after(UPDATE_MS * 0.85 - 1)).status).toBe("InProgress");
  expect((await after(1)).status).toBe("Successful");

  expect(await minors(aws)).toEqual(["1.33", "1.33", "1.33"]);
  expect(new Set((await aws.nodes()).map(({ metadata }) => metadata.labels["topology.kubernetes.io/zone"])).size).toBe(
    3,
  );
  expect([await aws.phases("app"), await aws.phases("agent")].flat()).toEqual(Array(6).fill("Running"));
  expect(await aws.pods("bare")).toEqual([]);
});

test("the minimal strategy adds no nodes, and takes maxUnavailable at a time", async () => {
  const aws = await running([], outdated());
  await configure(aws, { updateConfig: { maxUnavailable: 2, updateStrategy: "MINIMAL" } });
  const after = await startRoll(aws);

  await after(UPDATE_MS * 0.3);

  expect(await minors(aws)).toEqual(["1.32", "1.33", "1.33"]);
});

test.each([
  ["a budget with no room", guarded(1)],
  ["a Deployment that tolerates everything", [deployment("db", 20, { tolerations: [{ operator: "Exists" }] })]],
])("%s fails a roll after 15 minutes", async (_, workloads) => {
  const aws = await running(workloads, outdated());
  const after = await startRoll(aws);

  expect((await after(15 * 60_000)).status).toBe("InProgress");
  const { errors } = await after(UPDATE_MS);

  expect(errors).toMatchObject([{ errorCode: "PodEvictionFailure" }]);
  expect((await aws.pods("db")).map(({ spec }) => spec.nodeName)).toContain(errors[0].resourceIds[0]);
  expect([(await aws.nodes()).length, await cordoned(aws), (await aws.group("web")).version]).toEqual([3, [], "1.32"]);
});

test("a failed roll leaves the nodes that it had replaced", async () => {
  const aws = await running([], outdated());
  const after = await startRoll(aws);
  await after(UPDATE_MS * 0.3);
  const [{ metadata }] = await cordoned(aws);
  await aws.send("POST", "/api/v1/namespaces", { metadata: { name: "shop" } });
  await aws.send("POST", "/api/v1/namespaces/shop/pods", barePod("db", { nodeName: metadata.name }));
  await aws.send("POST", "/apis/policy/v1/namespaces/shop/poddisruptionbudgets", budget("db", { minAvailable: 1 }));

  expect((await after(3 * UPDATE_MS)).status).toBe("Failed");
  expect(new Set(await minors(aws))).toEqual(new Set(["1.32", "1.33"]));
});

test("a blocked roll goes on if it is forced, or once the budget is gone", async () => {
  const forced = await running(guarded(1), outdated());
  expect((await (await startRoll(forced, { force: true }))(3 * UPDATE_MS)).status).toBe("Successful");
  expect(await forced.phases("db")).toEqual(["Running"]);

  const freed = await running(guarded(1), outdated());
  const after = await startRoll(freed);
  await after(UPDATE_MS);
  await freed.send("DELETE", "/apis/policy/v1/namespaces/shop/poddisruptionbudgets/db");
  expect((await after(10_000)).status).toBe("Successful");
});

test("scaling down and deleting take nodes whatever the budgets say", async () => {
  const aws = await running(guarded(2), [managed("web", { minSize: 0, desiredCapacity: 2 })]);
  const { nodegroupArn, nodeRole, subnets } = await aws.group("web");

  await configure(aws, { scalingConfig: { desiredSize: 1 } });
  expect(await aws.nodes()).toHaveLength(1);
  expect((await aws.eks.deleteNodegroup(web)).nodegroup.status).toBe("DELETING");
  expect(await refusal(aws.eks.updateNodegroupVersion(web))).toMatch(/^409/);
  aws.pass();

  expect([await aws.nodes(), await aws.phases("db")]).toEqual([[], ["Pending", "Pending"]]);
  expect(await refusal(aws.group("web"))).toMatch(/^404/);
  expect(await aws.scalingGroupTagged("eks:nodegroup-name", "web")).toBeUndefined();

  expect((await aws.eks.createNodegroup({ ...web, nodeRole, subnets })).nodegroup.nodegroupArn).not.toBe(nodegroupArn);
  expect(await aws.nodes()).toEqual([]);
  aws.pass();
  expect(await aws.phases("db")).toEqual(["Running", "Running"]);
});

test("a deletion that fails keeps the nodes, and can be tried again", async () => {
  const aws = await running([]);
  aws.inject({ action: "DeleteNodegroup", kind: "fail-update", times: 1 });

  await aws.eks.deleteNodegroup(web);
  aws.pass();
  expect([(await aws.group("web")).status, (await aws.nodes()).length]).toEqual(["DELETE_FAILED", 2]);
  await aws.eks.deleteNodegroup(web);
  aws.pass();
  expect(await aws.nodes()).toEqual([]);
});

test("a chosen instance is terminated, and replaced unless the size goes down with it", async () => {
  const aws = await running([], [managed("web", { minSize: 1, desiredCapacity: 2 })]);
  const [first, second] = (await aws.nodes()).map(instanceOf);
  const terminate = (InstanceId, ShouldDecrementDesiredCapacity) =>
    refusal(aws.autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity }));

  expect(await terminate(first, true)).toBe("accepted");
  expect([(await aws.nodes()).map(instanceOf), (await aws.group("web")).scalingConfig.desiredSize]).toEqual([
    [second],
    1,
  ]);
  expect(await terminate(first, false)).toMatch(/^400 ValidationError: Instance Id not found/);
  expect(await terminate(second, true)).toMatch(/^400 ValidationError: .*min size/);
  expect(await terminate(second, false)).toBe("accepted");
  expect((await aws.nodes()).map(instanceOf)).toEqual([expect.not.stringContaining(second)]);
});
