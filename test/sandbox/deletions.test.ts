import { CloudFormation, paginateDescribeStacks, paginateListStackResources } from "@aws-sdk/client-cloudformation";
import { paginateListAttachedRolePolicies } from "@aws-sdk/client-iam";
import { expect, test } from "vitest";
import { everyPage, refusal, sandboxOf } from "./harness.ts";
import { cluster, managed, selfManaged } from "./seeds.ts";

const StackName = "eksctl-prod-nodegroup-web";

async function stacked(nodeGroups = [managed("web")]) {
  const aws = await sandboxOf(cluster({ nodeGroups }));
  const client = new CloudFormation(aws.config);
  const stack = async (name = StackName) => (await client.describeStacks({ StackName: name })).Stacks[0];
  return {
    ...aws,
    client,
    stack,
    resources: (name = StackName) =>
      everyPage(paginateListStackResources({ client }, { StackName: name }), "StackResourceSummaries"),
    /** Gives the stack's id. */
    async deleteStack() {
      const { StackId } = await client.updateTerminationProtection({ StackName, EnableTerminationProtection: false });
      await client.deleteStack({ StackName });
      expect((await stack()).StackStatus).toBe("DELETE_IN_PROGRESS");
      aws.pass();
      await aws.eks.listNodegroups({ clusterName: "prod" });
      return StackId;
    },
  };
}

test("the cluster and each seeded group have a protected stack", async () => {
  const aws = await stacked([managed("web"), selfManaged("own")]);
  const stacks = await everyPage(paginateDescribeStacks({ client: aws.client }, {}), "Stacks");
  expect(stacks.map((stack) => stack.StackName)).toEqual([
    "eksctl-prod-cluster",
    StackName,
    "eksctl-prod-nodegroup-own",
  ]);
  const { launchTemplate, nodeRole } = await aws.group("web");
  expect((await aws.resources()).map((each) => [each.LogicalResourceId, each.PhysicalResourceId])).toEqual([
    ["ManagedNodeGroup", "prod/web"],
    ["LaunchTemplate", launchTemplate.id],
    ["NodeInstanceRole", nodeRole.split("/").at(-1)],
  ]);
  expect(await refusal(aws.client.deleteStack({ StackName }))).toMatch(/^400 ValidationError.*TerminationProtection/);
});

test("a deleted stack takes its resources, and is then found only by its id", async () => {
  const aws = await stacked();
  const id = await aws.deleteStack();
  expect((await aws.stack(id)).StackStatus).toBe("DELETE_COMPLETE");
  expect(await refusal(aws.stack())).toBe(`400 ValidationError: Stack with id ${StackName} does not exist`);
  expect(await refusal(aws.group("web"))).toMatch(/^404/);
  expect(await refusal(aws.client.deleteStack({ StackName }))).toBe("accepted");
});

test("a stack cannot delete a role that another group has", async () => {
  const aws = await stacked([
    managed("web", { iam: { instanceRoleName: "nodes" } }),
    managed("api", { iam: { instanceRoleARN: "arn:aws:iam::111122223333:role/nodes" } }),
  ]);
  await aws.deleteStack();
  expect(await aws.stack()).toMatchObject({
    StackStatus: "DELETE_FAILED",
    StackStatusReason: expect.stringContaining("[NodeInstanceRole]"),
  });
  expect((await aws.resources()).map((each) => each.ResourceStatus)).toEqual([
    "DELETE_COMPLETE",
    "DELETE_COMPLETE",
    "DELETE_FAILED",
  ]);
});

test("a role is deleted only once it is in no instance profile and has no policies", async () => {
  const { iam, eks, pass } = await stacked([managed("web", { iam: { instanceRoleName: "nodes" } })]);
  const role = { RoleName: "nodes" };
  expect((await iam.listInstanceProfilesForRole(role)).InstanceProfiles).toMatchObject([{ Path: "/", Roles: [role] }]);
  expect(await refusal(iam.deleteRole(role))).toMatch(/^409 DeleteConflict.*instance profile/);
  await eks.deleteNodegroup({ clusterName: "prod", nodegroupName: "web" });
  pass();
  expect(await refusal(iam.deleteRole(role))).toMatch(/^409 DeleteConflict.*detach all policies/);
  for (const { PolicyArn } of await everyPage(
    paginateListAttachedRolePolicies({ client: iam }, { ...role }),
    "AttachedPolicies",
  )) {
    await iam.detachRolePolicy({ ...role, PolicyArn });
  }
  expect(await refusal(iam.deleteRolePolicy({ ...role, PolicyName: "none" }))).toMatch(/^404 NoSuchEntity/);
  await iam.deleteRole(role);
  expect(await refusal(iam.getRole(role))).toMatch(/^404 NoSuchEntity/);
});

test("a launch template is deleted even under a group", async () => {
  const { ec2, group } = await stacked();
  const { id: LaunchTemplateId } = (await group("web")).launchTemplate;
  expect((await ec2.deleteLaunchTemplate({ LaunchTemplateId })).LaunchTemplate.LaunchTemplateName).toBe(StackName);
  expect(await refusal(ec2.deleteLaunchTemplate({ LaunchTemplateId }))).toMatch(/InvalidLaunchTemplateId.NotFound/);
});
