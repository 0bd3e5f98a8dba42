import { paginateListAttachedRolePolicies } from "@aws-sdk/client-iam";
import { expect, test } from "vitest";
import { everyPage, refusal, sandboxOf } from "./harness.ts";

const RoleName = "nodes";
const allow = (statement) => JSON.stringify({ Version: "2012-10-17", Statement: { Effect: "Allow", ...statement } });
const TRUST = allow({ Principal: { Service: ["ec2.amazonaws.com"] }, Action: "sts:AssumeRole" });

async function withRole() {
  const { iam } = await sandboxOf([]);
  await iam.createRole({ RoleName, Path: "/eks/", AssumeRolePolicyDocument: TRUST, Tags: [{ Key: "a", Value: "" }] });
  return iam;
}

test("a role reads back with its trust policy URL-encoded", async () => {
  const iam = await withRole();

  expect((await iam.getRole({ RoleName })).Role).toMatchObject({
    Arn: "arn:aws:iam::111122223333:role/eks/nodes",
    AssumeRolePolicyDocument: encodeURIComponent(TRUST),
    Tags: [{ Key: "a", Value: "" }],
  });
});

test.each([
  ["createRole", { RoleName: "NODES", AssumeRolePolicyDocument: TRUST }, "409 EntityAlreadyExistsException"],
  ["createRole", { RoleName: "a".repeat(65), AssumeRolePolicyDocument: TRUST }, "400 ValidationError"],
  ["createRole", { RoleName: "other", AssumeRolePolicyDocument: "{" }, "400 MalformedPolicyDocumentException"],
  ["getRole", { RoleName: "none" }, "404 NoSuchEntityException"],
  ["getRolePolicy", { RoleName, PolicyName: "none" }, "404 NoSuchEntityException"],
  ["attachRolePolicy", { RoleName, PolicyArn: "arn:aws-cn:iam::aws:policy/Any" }, "400 InvalidInputException"],
  ["putRolePolicy", { RoleName, PolicyName: "a", PolicyDocument: TRUST }, "400 MalformedPolicyDocumentException"],
  ["getOpenIDConnectProvider", { OpenIDConnectProviderArn: "arn:aws:iam::1:oidc-provider/x" }, "404 NoSuchEntity"],
])("%s, case %#, is refused", async (method, input, error) => {
  expect(await refusal((await withRole())[method](input))).toContain(error);
});

test("a role takes ten managed policies, and attaching one again changes nothing", async () => {
  const iam = await withRole();
  const attach = (index) => refusal(iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/P${index}` }));
  for (let index = 0; index < 10; index++) await attach(index);

  expect(await attach(0)).toBe("accepted");
  expect(await attach(10)).toMatch(/^409 LimitExceededException/);
  const pages = paginateListAttachedRolePolicies({ client: iam }, { RoleName });
  expect(await everyPage(pages, "AttachedPolicies")).toHaveLength(10);
});

test("an inline policy is replaced by one of the same name", async () => {
  const iam = await withRole();
  const policy = { RoleName, PolicyName: "own" };
  for (const Action of ["s3:*", "sqs:*"]) {
    await iam.putRolePolicy({ ...policy, PolicyDocument: allow({ Action, Resource: "*" }) });
  }

  expect((await iam.listRolePolicies({ RoleName })).PolicyNames).toEqual(["own"]);
  expect(decodeURIComponent((await iam.getRolePolicy(policy)).PolicyDocument)).toContain("sqs:*");
});
