import { expect, test } from "vitest";
import { budget, deployment } from "../sandbox/manifests.ts";
import { cordoned, PRUNE } from "../support/draining.ts";
import { cluster, group } from "../support/files.ts";
import { inMode, ownWorldOf, webAnd } from "../support/own-groups.ts";
import { idsOf } from "../support/world.ts";

const SHARED = { iam: { instanceRoleARN: "arn:aws:iam::111122223333:role/team/nodes" } };
const ANYWAY = { ...PRUNE, accept: ["all"] };
const codesOf = ({ findings }) => findings.filter(({ severity }) => severity !== "note").map(({ code }) => code);

test("eksctl's self-managed group is drained, kept from launching, and deleted through its stack", async () => {
  const workloads = [deployment("api", 4), budget("api", { maxUnavailable: 1 })];
  const world = await ownWorldOf(webAnd({}), { workloads });
  const parts = await world.partsOf();
  const plan = await world.plan(webAnd(), PRUNE);
  expect(idsOf(plan)).toEqual(["nodegroup.drain:own", "nodegroup.delete:own"]);
  expect(plan.steps[1].notes[0]).toMatch(
    /stack eksctl-prod-nodegroup-own: AutoScalingGroup, LaunchTemplate, AccessEntry, InstanceProfile, Role/,
  );

  await world.converge(webAnd(), PRUNE);

  const inAws = world.changes().filter((action) => /^[A-Z]/.test(action));
  expect(inAws).toEqual(["UpdateAutoScalingGroup", "UpdateTerminationProtection", "DeleteStack"]);
  expect(await world.kube.phases("api")).toEqual(Array(4).fill("Running"));
  expect(await world.leftInIam(parts)).toEqual([]);
  expect(await world.inventory()).toMatchObject({
    stacks: ["eksctl-prod-cluster", "eksctl-prod-nodegroup-web"],
    entries: [],
  });
  expect(await cordoned(world)).toEqual([]);
});

test("a stack stays while another group has its instance profile, even one with no instances", async () => {
  const world = await ownWorldOf(webAnd({}));
  const parts = await world.partsOf();
  const heir = (desiredCapacity) =>
    group("heir", { desiredCapacity, minSize: 0, iam: { instanceProfileARN: parts.profile.Arn } });
  const planned = await world.plan(webAnd(undefined, { nodeGroups: [heir(0)] }), PRUNE);
  expect(planned.steps.at(-1).notes[0]).toMatch(/stays.*instance profile is also used by the new node group heir/);
  await world.converge(webAnd(undefined, { nodeGroups: [group("own"), heir(0)] }));

  await world.converge(webAnd(undefined, { nodeGroups: [heir(0)] }), PRUNE);

  expect(await world.scalingGroup()).toBeUndefined();
  expect(await world.leftInIam(parts)).toEqual(["profile", "role"]);
  const before = await world.inventory();
  await world.autoScaling.setDesiredCapacity({ AutoScalingGroupName: before.scalingGroups.at(-1), DesiredCapacity: 1 });
  expect(await world.nodesOf("heir")).toHaveLength(1);

  await world.converge(webAnd(), PRUNE);
  expect(await world.leftInIam(parts)).toEqual(["profile", "role"]);
  expect(await world.inventory()).toMatchObject({ entries: before.entries, stacks: before.stacks });
});

test("an Auto Scaling group that only carries the cluster's tag is never pruned", async () => {
  const world = await ownWorldOf(webAnd({}));
  const {
    LaunchTemplate: { LaunchTemplateId },
    VPCZoneIdentifier,
  } = await world.scalingGroup();
  const named = (Value) => ({ "alpha.eksctl.io/nodegroup-name": Value });
  const strangers = {
    shared: { ...named("shared"), "kubernetes.io/cluster/prod": "shared" },
    terraform: {},
    both: { ...named("both"), "kubernetes.io/cluster/test": "owned" },
    twin: named("own"),
  };
  for (const [AutoScalingGroupName, tags] of Object.entries(strangers)) {
    const Tags = Object.entries({ "kubernetes.io/cluster/prod": "owned", ...tags }).map(([Key, Value]) => ({
      Key,
      Value,
    }));
    const launch = { LaunchTemplate: { LaunchTemplateId }, VPCZoneIdentifier, MinSize: 0, MaxSize: 1 };
    await world.autoScaling.createAutoScalingGroup({ AutoScalingGroupName, ...launch, Tags });
  }

  const { steps, notes } = await world.plan(webAnd(), PRUNE);

  expect(steps).toEqual([]);
  expect(notes.filter((note) => note.includes("Even --prune leaves it alone"))).toHaveLength(5);
});

test("what holds a stack's security group is named in the plan and on failure, and the deletion resumes once it is cleared", async () => {
  const world = await ownWorldOf(webAnd({}), { limits: { strayInterfaces: ["web", "own"] } });
  const [web, own] = (await world.ec2.describeNetworkInterfaces({})).NetworkInterfaces.map((each) => ({
    id: each.NetworkInterfaceId,
    held: each.Groups[0].GroupId,
  }));
  const GroupId = (await world.cluster()).resourcesVpcConfig.clusterSecurityGroupId;
  const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: own.held }] }];
  const added = await world.ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  const rule = added.SecurityGroupRules[0].SecurityGroupRuleId;
  const dependants = async () =>
    (await world.plan(cluster(), PRUNE)).findings
      .filter(({ code }) => code === "security-group-in-use")
      .map(({ objects }) => objects)
      .sort();
  expect(await dependants()).toEqual([
    ["own", own.id, rule],
    ["web", web.id],
  ]);

  const { tasks } = await world.apply(cluster(), { ...ANYWAY, parallel: 2 });
  const errorOf = (name) => tasks.find(({ id }) => id === `nodegroup.delete:${name}`).error;
  expect(errorOf("web")).toMatch(new RegExp(`DELETE_FAILED.*is gone.*${web.id} uses ${web.held}.*apply again`));
  expect(errorOf("own")).toContain(`${own.id} uses ${own.held}, the rule ${rule} of ${GroupId} refers to ${own.held}`);

  for (const { id } of [web, own]) await world.ec2.deleteNetworkInterface({ NetworkInterfaceId: id });
  expect(await dependants()).toEqual([["own", rule]]);
  await world.ec2.revokeSecurityGroupIngress({ GroupId, SecurityGroupRuleIds: [rule] });
  await world.converge(cluster(), PRUNE);
  expect((await world.inventory()).stacks).toEqual(["eksctl-prod-cluster"]);
});

test("deleting a managed group is stopped while self-managed nodes live on its role's row in aws-auth", async () => {
  const nodeGroups = [group("own", SHARED)];
  const keeping = (...names) => cluster({ nodeGroups, managedNodeGroups: names.map((name) => group(name, SHARED)) });
  const world = await ownWorldOf(keeping("web", "api"));
  const instances = (await world.scalingGroup()).Instances.map(({ InstanceId }) => InstanceId).sort();

  expect(codesOf(await world.plan(keeping("api"), PRUNE))).toEqual([]);
  const { findings, verdict } = await world.plan(keeping(), PRUNE);
  expect(verdict).toBe("at-risk");
  expect(findings).toContainEqual(
    expect.objectContaining({ code: "node-role-shared", objects: ["web", ...instances] }),
  );
  await expect(world.apply(keeping(), PRUNE)).rejects.toThrow(/node-role-shared|--accept/);
  expect((await world.group("web")).status).toBe("ACTIVE");

  const entry = { clusterName: "prod", principalArn: SHARED.iam.instanceRoleARN };
  await world.eks.createAccessEntry({ ...entry, type: "EC2_LINUX" });
  await world.converge(keeping(), PRUNE);
  expect(await world.nodesOf()).toHaveLength(2);

  // It was the entry alone that kept them.
  await world.eks.deleteAccessEntry(entry);
  expect(await world.nodesOf()).toEqual([]);
});

test("so is it where the same file creates those nodes, and the cluster has no access entries", async () => {
  const mode = inMode("CONFIG_MAP");
  const world = await ownWorldOf(cluster({ managedNodeGroups: [group("web", SHARED)], ...mode }));

  expect(codesOf(await world.plan(cluster({ nodeGroups: [group("own", SHARED)] }), PRUNE))).toEqual([
    "node-role-shared",
  ]);
});

test("a managed group can be made again, as the access entry that EKS leaves goes with daytwo's role", async () => {
  const world = await ownWorldOf(cluster(inMode("API")));
  await world.converge(webAnd());
  await world.converge(cluster(), PRUNE);

  await world.converge(webAnd());

  expect(await world.nodesOf("web")).toHaveLength(2);
});
