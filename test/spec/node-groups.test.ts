import { expect, test } from "vitest";
import { eksctl, group, groupOf, linesOf, problemsOf, read, values } from "./reading.ts";

// Each field as it is written, and what the model holds for it.
const SHARED = [
  ['version: "1.33"', { version: "1.33" }],
  ["ami: ami-0abc", { ami: "ami-0abc" }],
  ["ami: auto-ssm", { ami: "auto" }],
  ["ami: ssm", { ami: "auto" }],
  ["amiFamily: bottlerocket", { amiFamily: "Bottlerocket" }],
  ["instanceType: M5.Large", { instanceTypes: ["m5.large"] }],
  ["desiredCapacity: 0", { desiredCapacity: 0 }],
  ['minSize: "2"', { minSize: 2 }],
  ["maxSize: 9", { maxSize: 9 }],
  ["labels: { tier: front }", { labels: { tier: "front" } }],
  ["labels: {}", { labels: {} }],
  [
    "taints: [{ key: gpu, value: a, effect: NoExecute }]",
    { taints: [{ key: "gpu", value: "a", effect: "NoExecute" }] },
  ],
  ["taints: []", { taints: [] }],
  ["tags: { Cost Centre: 研究　開発 }", { tags: { "Cost Centre": "研究　開発" } }],
  ["privateNetworking: true", { privateNetworking: true }],
  ["availabilityZones: [US-WEST-2A]", { availabilityZones: ["us-west-2a"] }],
  ["subnets: [subnet-0a, edge]", { subnets: ["subnet-0a", "edge"] }],
  ["securityGroups: { attachIDs: [sg-1] }", { securityGroups: { attachIDs: ["sg-1"] } }],
  ["iam: { instanceRoleARN: 'arn:aws:iam::1:role/r' }", { iam: { instanceRoleARN: "arn:aws:iam::1:role/r" } }],
  ["iam: { instanceRoleName: nodes }", { iam: { instanceRoleName: "nodes" } }],
  ["iam: { instanceRolePermissionsBoundary: 'arn:aws:b' }", { iam: { instanceRolePermissionsBoundary: "arn:aws:b" } }],
  ["iam: { attachPolicyARNs: ['arn:aws:p'] }", { iam: { attachPolicyARNs: ["arn:aws:p"] } }],
  ["iam: { attachPolicy: { Version: 2012-10-17 } }", { iam: { attachPolicy: { Version: "2012-10-17" } } }],
  ["iam: { attachPolicy: { AWS: 012345678901 } }", { iam: { attachPolicy: { AWS: "012345678901" } } }],
  ["iam: { withAddonPolicies: { ebs: true, efs: false } }", { iam: { withAddonPolicies: { ebs: true, efs: false } } }],
  ["volumeSize: 80", { volumeSize: 80 }],
  ["volumeType: gp3", { volumeType: "gp3" }],
  ["volumeIOPS: 3000", { volumeIOPS: 3000 }],
  ["volumeThroughput: 125", { volumeThroughput: 125 }],
  ["volumeEncrypted: true", { volumeEncrypted: true }],
  ["volumeKmsKeyID: alias/disks", { volumeKmsKeyID: "alias/disks" }],
  ["disableIMDSv1: true", { disableIMDSv1: true }],
  ["disablePodIMDS: false", { disablePodIMDS: false }],
  ["ebsOptimized: true", { ebsOptimized: true }],
  ["enableDetailedMonitoring: true", { enableDetailedMonitoring: true }],
  ["instanceName: node", { instanceName: "node" }],
  ["instancePrefix: prod", { instancePrefix: "prod" }],
  ["maxPodsPerNode: 110", { maxPodsPerNode: 110 }],
  ["preBootstrapCommands: [date, uptime]", { preBootstrapCommands: ["date", "uptime"] }],
  [
    "overrideBootstrapCommand: |\n  #!/bin/sh\n\n  # a\n  date",
    { overrideBootstrapCommand: "#!/bin/sh\n\n# a\ndate\n" },
  ],
  [
    "bottlerocket: { enableAdminContainer: true, settings: { kubernetes: { max-pods: 20 } } }",
    { bottlerocket: { enableAdminContainer: true, settings: { kubernetes: { "max-pods": 20 } } } },
  ],
];

const MANAGED = [
  ["releaseVersion: 1.33.5-20251103", { releaseVersion: "1.33.5-20251103" }],
  ["instanceTypes: [m5.large, m6i.large]", { instanceTypes: ["m5.large", "m6i.large"] }],
  ["instanceType: mixed\ninstanceTypes: [m5.large]", { instanceTypes: ["m5.large"] }],
  ["spot: true", { spot: true }],
  ["launchTemplate: { id: lt-01, version: 3 }", { launchTemplate: { id: "lt-01", version: "3" } }],
  ["updateConfig: { maxUnavailable: 2 }", { updateConfig: { maxUnavailable: 2 } }],
  ["updateConfig: { maxUnavailablePercentage: 25 }", { updateConfig: { maxUnavailablePercentage: 25 } }],
  [
    "nodeRepairConfig: { enabled: true, maxUnhealthyNodeThresholdCount: 4, maxParallelNodesRepairedPercentage: 10 }",
    { nodeRepairConfig: { enabled: true, maxUnhealthyNodeThresholdCount: 4, maxParallelNodesRepairedPercentage: 10 } },
  ],
  [
    `nodeRepairConfig:
  maxUnhealthyNodeThresholdPercentage: 20
  maxParallelNodesRepairedCount: 2
  nodeRepairConfigOverrides:
    - { nodeMonitoringCondition: Ready, nodeUnhealthyReason: Xid, minRepairWaitTimeMins: 10, repairAction: Reboot }`,
    {
      nodeRepairConfig: {
        maxUnhealthyNodeThresholdPercentage: 20,
        maxParallelNodesRepairedCount: 2,
        nodeRepairConfigOverrides: [
          {
            nodeMonitoringCondition: "Ready",
            nodeUnhealthyReason: "Xid",
            minRepairWaitTimeMins: 10,
            repairAction: "Reboot",
          },
        ],
      },
    },
  ],
];

const SELF_MANAGED = [
  [
    `instanceType: mixed
instancesDistribution:
  instanceTypes: [c5.large, c5a.large]
  maxPrice: 0.017
  onDemandBaseCapacity: 1
  onDemandPercentageAboveBaseCapacity: 0
  spotInstancePools: 3
  spotAllocationStrategy: lowest-price
  capacityRebalance: true`,
    {
      instancesDistribution: {
        instanceTypes: ["c5.large", "c5a.large"],
        maxPrice: 0.017,
        onDemandBaseCapacity: 1,
        onDemandPercentageAboveBaseCapacity: 0,
        spotInstancePools: 3,
        spotAllocationStrategy: "lowest-price",
        capacityRebalance: true,
      },
    },
  ],
];

test.each([...SHARED, ...MANAGED])("a managed group reads %j", (written, expected) => {
  const web = groupOf(written);
  expect(values(web)).toEqual({ name: "web", kind: "managed", ...expected });
  expect(linesOf(web)).toMatchObject({ name: 7, [written.split(":")[0]]: 8 });
});

test.each([...SHARED, ...SELF_MANAGED])("a self-managed group reads %j", (written, expected) => {
  const web = groupOf(written, "nodeGroups");
  expect(values(web)).toEqual({ name: "web", kind: "self-managed", ...expected });
  expect(linesOf(web)).toMatchObject({ name: 7, [written.split(":")[0]]: 8 });
});

test("a nested field has its own line and its whole path", () => {
  expect(groupOf("iam:\n  withAddonPolicies:\n    ebs: true").source.fields.get("iam.withAddonPolicies.ebs")).toEqual({
    file: "cluster.yaml",
    line: 10,
    path: "managedNodeGroups[web].iam.withAddonPolicies.ebs",
  });
});

test.each(["desiredCapacity:", "labels:", "taints: null", 'releaseVersion: ""', "volumeSize: 0"])(
  "%j counts as left out",
  (written) => {
    expect(values(groupOf(written))).toEqual({ name: "web", kind: "managed" });
  },
);

test("a list of only an empty item is left out, and does not remove everything", () => {
  const text = eksctl(group("taints:\n  -"));
  expect(read(text).clusters[0].nodeGroups[0].taints).toBeUndefined();
  expect(problemsOf(text)).toEqual([expect.stringMatching(/^9 warning: .*taints: an item is empty/)]);
});

test("a known field that daytwo does not manage is listed, unless it is off", () => {
  const { unmanaged } = groupOf("ssh: { allow: false }\nefaEnabled: false\nconnectionTracking: { udpTimeout: 60 }");
  expect(unmanaged).toEqual([{ file: "cluster.yaml", line: 10, path: "managedNodeGroups[web].connectionTracking" }]);
});

test.each([
  ["minSize: 3\nmaxSize: 2", /^8 error: .*minSize: 3 is more than maxSize, 2/],
  ["maxSize: 2\ndesiredCapacity: 3", /^9 error: .*desiredCapacity: 3 is more than maxSize/],
  ["minSize: 2\ndesiredCapacity: 1", /^9 error: .*desiredCapacity: 1 is less than minSize/],
  ["minSize: 010", /^8 error: .*starts with a zero/],
  ["minSize: 1,000", /^8 error: .*is not a whole number/],
  ["minSize: -1", /^8 error: .*is out of range/],
  ["spot: maybe", /^8 error: .*is neither true nor false/],
  ["instanceType: m5.large\ninstanceTypes: [c5.large]", /^9 error: .*instanceType is given too/],
  ["updateConfig: { maxUnavailable: 1, maxUnavailablePercentage: 5 }", /^8 error: .*is given too/],
  ["ami: ami-0abc\nreleaseVersion: 1.33.5-20251103", /^9 error: .*custom ami has no EKS release/],
  ["instancesDistribution: { maxPrice: 1 }", /^8 error: .*only self-managed groups have this/],
  ["scalingConfig: { minSize: 1 }", /^8 error: .*Put desiredCapacity, minSize and maxSize on the group itself/],
  ["amiFamily: AmazonLinux2032", /^8 error: .*Did you mean AmazonLinux2/],
])("a managed group with %j is an error", (written, error) => {
  expect(problemsOf(eksctl(group(written)))).toEqual([expect.stringMatching(error)]);
});

test("two groups may not share a name, even across the two lists", () => {
  expect(problemsOf(eksctl("managedNodeGroups: [{ name: a }]\nnodeGroups: [{ name: a }]"))).toEqual([
    "7 error: nodeGroups[a].name: the name a is also used on line 6. Keep only one.",
  ]);
});
