import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { tagsOf } from "../sandbox/harness.ts";
import { count, PRUNE } from "../support/draining.ts";
import { cluster, group } from "../support/files.ts";
import { AWS_AUTH, inMode, ownWorldOf, webAnd } from "../support/own-groups.ts";

const CUSTOM = "ami-0123456789abcdef0";
const KUBELET = {
  labels: { team: "data", "node.kubernetes.io/role": "" },
  taints: [
    { key: "dedicated", value: "data", effect: "NoSchedule" },
    { key: "dedicated", effect: "PreferNoSchedule" },
  ],
  maxPodsPerNode: 42,
};
const NODE = {
  metadata: { labels: KUBELET.labels },
  spec: { taints: KUBELET.taints },
  status: { capacity: { pods: "42" } },
};
/** Makes minutes pass between the polls for nodes. */
const hurried = (world) => ({
  onProgress: ({ tasks }) => tasks.some(({ detail }) => detail?.includes("nodes are Ready")) && world.pass(20 * 60_000),
});
const textOf = ({ UserData }) => Buffer.from(UserData, "base64").toString();

test("a self-managed group is created with its access first, and goes again without a trace", async () => {
  const world = await ownWorldOf(webAnd());
  const before = await world.inventory();
  const script = "echo '--\nContent-Type: application/node.eks.aws\n\n$(reboot)'";
  const instancesDistribution = {
    instanceTypes: ["m5.large", "m6i.large"],
    maxPrice: 0.05,
    onDemandBaseCapacity: 1,
    onDemandPercentageAboveBaseCapacity: 0,
    spotAllocationStrategy: "price-capacity-optimized",
    capacityRebalance: true,
  };
  const file = webAnd({
    ...KUBELET,
    version: "1.31",
    instancesDistribution,
    tags: { cost: "7" },
    preBootstrapCommands: [script],
  });

  expect(await world.plan(file)).toMatchObject({
    steps: [
      { id: "nodegroup.create:own", needsWorker: true, nodes: { definition: { managed: false, spot: true, size: 2 } } },
    ],
  });
  await world.converge(file);

  const node = {
    ...NODE,
    status: { ...NODE.status, nodeInfo: { kubeletVersion: expect.stringMatching(/^v1\.31\./) } },
  };
  expect(await world.nodesOf()).toMatchObject([node, node]);
  const [scaling, parts] = [await world.scalingGroup(), await world.partsOf()];
  expect(scaling).toMatchObject({
    MinSize: 1,
    MaxSize: 4,
    CapacityRebalance: true,
    MixedInstancesPolicy: { InstancesDistribution: { SpotMaxPrice: "0.05", OnDemandPercentageAboveBaseCapacity: 0 } },
  });
  expect(tagsOf(scaling)).toEqual({
    Name: "prod-own-Node",
    cost: "7",
    "kubernetes.io/cluster/prod": "owned",
    "daytwo.io/created": "v1",
    "daytwo.io/made-for": "us-west-2/prod/own",
    "daytwo.io/nodegroup-name": "own",
  });
  expect(parts.data.SecurityGroupIds).toEqual([(await world.cluster()).resourcesVpcConfig.clusterSecurityGroupId]);
  expect(textOf(parts.data)).toContain(script);
  const { accessEntry } = await world.eks.describeAccessEntry({ clusterName: "prod", principalArn: parts.role.Arn });
  expect(accessEntry.type).toBe("EC2_LINUX");
  expect(world.changes().lastIndexOf("CreateAccessEntry")).toBeLessThan(
    world.changes().indexOf("CreateAutoScalingGroup"),
  );
  const compared = (await world.plan(file)).unmanaged.map(({ path }) => path).join();
  expect(compared).not.toMatch(/labels|taints|version/);

  await world.converge(webAnd(), PRUNE);
  expect(await world.inventory()).toEqual(before);
  expect(await world.leftInIam(parts)).toEqual([]);
  expect(await world.nodesOf()).toEqual([]);
});

test("where there is only aws-auth, one row comes and goes, and a write in between is not lost", async () => {
  const mode = inMode("CONFIG_MAP");
  const world = await ownWorldOf(webAnd(undefined, mode));
  const edit = (mapRoles) => world.kube.send("PATCH", AWS_AUTH, { data: { mapRoles } }, "application/merge-patch+json");
  const original = `${await world.mapRoles()}# On call\n- roleARN: arn:aws:iam::111122223333:role/ops\n  username: "{{SessionName}}"\n  groups: [system:masters]\n  shift: 0123\n`;
  const { kube } = await world.context.reach({ name: "prod" });
  const send = Object.getPrototypeOf(kube).send;
  const racing = vi.spyOn(Object.getPrototypeOf(kube), "send").mockImplementationOnce(async function (...request) {
    await edit(original);
    return send.apply(this, request);
  });
  onTestFinished(() => racing.mockRestore());

  const settings = { kubernetes: { "eviction-hard": { "memory.available": "5%" } }, motd: 'say "hi"\n[x]' };
  await world.converge(webAnd({ ...KUBELET, amiFamily: "Bottlerocket", bottlerocket: { settings } }, mode));

  const { role, data } = await world.partsOf();
  expect(await world.nodesOf()).toMatchObject([NODE, NODE]);
  expect(textOf(data)).toContain('cluster-dns-ip = "10.100.0.10"');
  expect((await world.mapRoles()).slice(0, original.length)).toBe(original);
  expect(parse((await world.mapRoles()).slice(original.length))).toEqual([
    {
      rolearn: role.Arn,
      username: "system:node:{{EC2PrivateDNSName}}",
      groups: ["system:bootstrappers", "system:nodes"],
    },
  ]);

  await world.converge(webAnd(undefined, mode), PRUNE);
  expect(await world.mapRoles()).toBe(original);

  await edit("- rolearn: [");
  expect((await world.apply(webAnd({}, mode))).tasks[0].error).toMatch(/aws-auth is not a YAML list/);
  expect(await world.scalingGroup()).toBeUndefined();
});

test("a creation and a deletion that die on the way are carried on from other machines", async () => {
  const world = await ownWorldOf(cluster());
  const before = await world.inventory();
  const file = cluster({ nodeGroups: [group("own")] });
  for (const action of ["CreateRole", "CreateInstanceProfile", "CreateLaunchTemplate", "CreateAutoScalingGroup"]) {
    expect((await world.dieAt(action, file)).status).toBe("running");
  }

  expect((await world.converge(file)).tasks).toMatchObject([{ operation: "nodegroup.create" }]);
  const parts = await world.partsOf();
  expect(await world.nodesOf()).toHaveLength(2);
  expect(await world.inventory()).toMatchObject({ scalingGroups: { length: 1 }, templates: { length: 1 } });
  expect(count(world, "DeleteAutoScalingGroup")).toBe(0);

  for (const action of ["DeleteAutoScalingGroup", "DeleteInstanceProfile", "DeleteRole"]) {
    expect((await world.dieAt(action, cluster(), PRUNE)).status).toBe("running");
  }
  await world.converge(cluster(), PRUNE);
  expect(await world.inventory()).toEqual(before);
  expect(await world.leftInIam(parts)).toEqual([]);
});

test("a group that cannot launch fails with Auto Scaling's reason, and a corrected file makes it anew", async () => {
  const world = await ownWorldOf(webAnd(), { limits: { vcpuQuota: 8 } });

  const { tasks } = await world.apply(webAnd({ instanceType: "m5.4xlarge" }), { accept: ["all"], ...hurried(world) });
  expect(tasks).toMatchObject([{ status: "failed", error: expect.stringMatching(/0 of 2 nodes.*VcpuLimitExceeded/) }]);
  const first = await world.partsOf();

  await world.converge(webAnd({ instanceType: "m5.large", iam: { withAddonPolicies: { autoScaler: true } } }));
  expect(await world.nodesOf()).toHaveLength(2);
  expect(await world.leftInIam(first)).toEqual([]);
  expect(await world.inventory()).toMatchObject({ entries: [(await world.partsOf()).role.Arn] });
  expect((await world.inventory()).templates.filter((name) => name.startsWith("daytwo-"))).toHaveLength(1);
});

test("an unfinished group that has a node is never discarded", async () => {
  const world = await ownWorldOf(webAnd());
  await world.dieAt("CreateAutoScalingGroup", webAnd({}));
  const { Instances } = await world.scalingGroup();

  const { tasks } = await world.apply(webAnd({ volumeSize: 200 }));

  expect(tasks[0].error).toMatch(/has nodes, so it is not made anew/);
  expect((await world.scalingGroup()).Instances).toEqual(Instances);
  expect((await world.plan(webAnd({}))).steps).toEqual([]);
});

test("custom images join in groups of both kinds, unless their user data is wrong", async () => {
  const seeded = [group("web", { ami: CUSTOM })];
  const world = await ownWorldOf(webAnd(undefined, { managedNodeGroups: seeded }));
  const fields = { ...KUBELET, labels: { team: "data" }, ami: CUSTOM };
  const script = (name) => ({
    ami: CUSTOM,
    amiFamily: "Ubuntu2404",
    overrideBootstrapCommand: `/etc/eks/bootstrap.sh ${name}`,
  });
  const managed = [
    group("linux", fields),
    group("rocket", { ...fields, amiFamily: "Bottlerocket" }),
    group("ubuntu", script("prod")),
  ];
  const fileWith = (...more) =>
    webAnd(undefined, { managedNodeGroups: [...seeded, ...managed], nodeGroups: [group("own", fields), ...more] });

  await world.converge(fileWith());

  const node = { ...NODE, metadata: { labels: fields.labels } };
  for (const name of ["linux", "rocket", "own"]) expect(await world.nodesOf(name)).toMatchObject([node, node]);
  expect(await world.nodesOf("ubuntu")).toHaveLength(2);
  expect(await world.group("linux")).toMatchObject({ amiType: "CUSTOM" });
  expect(await world.templateOf("rocket")).toMatchObject({
    ImageId: CUSTOM,
    BlockDeviceMappings: [{ DeviceName: "/dev/xvdb" }],
  });

  const untainted = await world.plan(webAnd(undefined, { managedNodeGroups: [group("linux", { taints: [] })] }));
  expect(untainted.steps[0].notes).toEqual([expect.stringContaining("still start with dedicated=data:NoSchedule")]);

  const { tasks } = await world.apply(fileWith(group("lost", script("another"))), hurried(world));
  expect(tasks[0].error).toMatch(/After 15 minutes, 0 of 2 nodes are Ready.*have not joined: i-.*user data/);
});

test("each field is refused by name where it cannot be honoured", async () => {
  const world = await ownWorldOf(webAnd(undefined, { managedNodeGroups: [group("web", { ami: CUSTOM })] }));
  const { roleArn: principalArn } = await world.cluster();
  await world.eks.createAccessEntry({ clusterName: "prod", principalArn });
  const ubuntu = { ami: CUSTOM, amiFamily: "Ubuntu2404", overrideBootstrapCommand: "/etc/eks/bootstrap.sh prod" };
  const cases = [
    ["version", { version: "1.29" }],
    ["ami", { ami: "ami-0000000000000dead" }],
    ["ami", { ami: CUSTOM, instanceType: "m7g.large" }],
    ["amiFamily", { ami: CUSTOM, amiFamily: "Ubuntu2404" }],
    ["amiFamily", { amiFamily: "WindowsServer2022CoreContainer" }],
    ["labels", { ...ubuntu, labels: { a: "b" } }],
    [
      "overrideBootstrapCommand",
      { ...ubuntu, overrideBootstrapCommand: ". /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh" },
    ],
    ["labels.node-role.kubernetes.io/x", { labels: { "node-role.kubernetes.io/x": "y" } }],
    ["kubeletExtraConfig", { kubeletExtraConfig: { maxPods: 1 } }],
    ["targetGroupARNs", { targetGroupARNs: ["arn:aws:elasticloadbalancing:x"] }],
    ["instancesDistribution.instanceTypes", { instancesDistribution: { instanceTypes: ["m5.large", "m7g.large"] } }],
    [
      "instancesDistribution.spotInstancePools",
      { instancesDistribution: { spotInstancePools: 2, spotAllocationStrategy: "price-capacity-optimized" } },
    ],
    ["instancesDistribution.onDemandBaseCapacity", { instancesDistribution: { onDemandBaseCapacity: 5 } }],
    ["iam.instanceProfileARN", { iam: { instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/none" } }],
    ["iam.instanceRoleARN", { iam: { instanceRoleARN: principalArn } }],
  ];
  const nodeGroups = cases.map(([, fields], index) => group(`g${index}`, fields));

  const { refusals } = await world.plan(webAnd(undefined, { nodeGroups }));

  expect(refusals.map(({ path }) => path)).toEqual(cases.map(([field], index) => `nodeGroups[g${index}].${field}`));
});
