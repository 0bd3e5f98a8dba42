import { expect, test } from "vitest";
import { refusal, sandboxOf } from "./harness.ts";
import { cluster } from "./seeds.ts";

const clusterName = "prod";
const VIEW = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";

test("an access entry is made once, takes policies unless it is a node's, and can be deleted", async () => {
  const { eks, ...aws } = await sandboxOf(cluster({ name: clusterName }));
  const role = { clusterName, principalArn: (await aws.cluster()).roleArn };
  const policy = { ...role, policyArn: VIEW, accessScope: { type: "cluster" } };
  const missing = { clusterName, principalArn: `${role.principalArn}x` };
  expect(await refusal(eks.createAccessEntry(missing))).toMatch(/^400 InvalidParameterException.*invalid principal/);

  await eks.createAccessEntry({ ...role, type: "EC2_LINUX" });
  expect((await eks.describeAccessEntry(role)).accessEntry.kubernetesGroups).toEqual(["system:nodes"]);
  expect(await refusal(eks.createAccessEntry(role))).toMatch(/^409 ResourceInUseException/);
  expect(await refusal(eks.associateAccessPolicy(policy))).toMatch(/^400 InvalidParameterException/);
  await eks.deleteAccessEntry(role);
  expect(await refusal(eks.describeAccessEntry(role))).toMatch(/^404 ResourceNotFoundException/);

  await eks.createAccessEntry(role);
  await eks.associateAccessPolicy(policy);
  const { accessEntries } = await eks.listAccessEntries({ clusterName, associatedPolicyArn: VIEW });
  expect(accessEntries).toEqual([role.principalArn]);
});

test("a cluster that has only aws-auth has no access entries", async () => {
  const aws = await sandboxOf(cluster({ name: clusterName, authenticationMode: "CONFIG_MAP" }));
  expect((await aws.cluster()).accessConfig).toEqual({ authenticationMode: "CONFIG_MAP" });
  expect(await refusal(aws.eks.listAccessEntries({ clusterName }))).toMatch(/^400 InvalidRequestException/);
});
