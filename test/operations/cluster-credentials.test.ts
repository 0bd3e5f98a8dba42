import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { GetCallerIdentityCommand } from "@aws-sdk/client-sts";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { submit } from "../../src/engine/apply.ts";
import { planData } from "../../src/engine/data.ts";
import { plan, refreshed } from "../../src/engine/plan.ts";
import { openPlan, savePlan } from "../../src/engine/saved-plan.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { readFiles } from "../../src/spec/read.ts";
import { dieAt } from "../support/dying.ts";
import { cluster, rafay, scratch, withWeb, yamlOf } from "../support/files.ts";
import { desiredOf, idsOf, worldOf } from "../support/world.ts";

const EXTERNAL_ID = "hunter2-external";
const SMALL = { desiredCapacity: 1, availabilityZones: ["us-west-2a"] };
const arnOf = (name) => `arn:aws:iam::111122223333:role/${name}`;
const document = (name, credentials) => ({
  apiVersion: "infra.k8smgmt.io/v3",
  kind: "Credentials",
  metadata: { name },
  spec: { provider: "aws", type: "ClusterProvisioning", credentials },
});
const role = (name, fields = {}) =>
  document(name, { type: "Role", arn: arnOf(name), externalId: EXTERNAL_ID, ...fields });
const using = (cloudCredentials, body = cluster(), spec = {}) => rafay(body, { cloudCredentials, ...spec });
const recorded = async (world) => (await world.cluster()).tags["daytwo.io/credentials"];
const whoIs = async (context, file) =>
  (await (await context.reach(desiredOf(file))).aws.sts.send(new GetCallerIdentityCommand({}))).Arn;

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test("a new role is proved, recorded first, and used by every step", async () => {
  const world = await worldOf([using("old", withWeb()), role("old"), role("new")]);
  const file = [using("new", withWeb({ maxSize: 9 })), role("new")];
  expect((await world.plan(file)).notes).toContainEqual(expect.stringContaining(`the role ${arnOf("new")}`));
  expect(world.changes()).toEqual([]);

  const { tasks } = await world.converge(file);

  expect(tasks.map(({ id, after }) => [id, after])).toEqual([
    ["cluster.credentials:prod", []],
    ["nodegroup.scale:web", ["cluster.credentials:prod"]],
  ]);
  expect(await recorded(world)).toBe("new");
  // A file that names no credentials gets those that the cluster records.
  expect(await whoIs(world.context, [cluster(), role("old"), role("new")])).toContain("assumed-role/new/");
});

test("a user who can only assume the role plans, saves, applies and resumes, and the external id shows nowhere", async () => {
  const world = await worldOf([using("old", withWeb({ ...SMALL, version: "1.32" })), role("old"), role("new")]);
  world.confineUser();
  const file = [using("new", withWeb({ ...SMALL, version: "1.33" })), role("new")];
  expect((await world.plan(file)).findings).toContainEqual(expect.objectContaining({ code: "cluster-not-confirmed" }));

  const made = await world.plan([...file, role("old")]);
  const path = join(world.home, "plan.json");
  await savePlan(world.context, made, path);
  const text = readFileSync(path, "utf8");
  const later = world.newContext();
  const id = await submit(later, await refreshed(later, await openPlan(later, { name: path, text })));
  await dieAt(world, id, "UpdateNodegroupVersion");
  const taskset = await runTaskset(world.newContext(), id);

  expect(taskset.status).toBe("succeeded");
  expect(idsOf(await world.plan(file))).toEqual([]);
  expect(await whoIs(world.newContext(), [cluster(), role("old"), role("new")])).toContain("assumed-role/new/");
  const database = readFileSync(join(world.home, "daytwo.db"), "latin1");
  expect(database).toContain(arnOf("new"));
  expect([text, database, JSON.stringify([planData(made), taskset])].join()).not.toMatch(/hunter2|ASIA[0-9A-F]{16}/);
});

test("a role is refused until it can be assumed, has an access entry and has rights, and the task looks again", async () => {
  const world = await worldOf(using("old"));
  const trust = {
    Effect: "Allow",
    Action: "sts:AssumeRole",
    Principal: { AWS: "111122223333" },
    Condition: { StringEquals: { "sts:ExternalId": EXTERNAL_ID } },
  };
  await world.iam.createRole({ RoleName: "new", AssumeRolePolicyDocument: JSON.stringify({ Statement: [trust] }) });
  world.pass(60_000);
  const file = [using("new"), role("new")];
  const entry = { clusterName: "prod", principalArn: arnOf("new") };
  const policy = (name) => ({
    ...entry,
    policyArn: `arn:aws:eks::aws:cluster-access-policy/${name}`,
    accessScope: { type: "cluster" },
  });

  await expect(world.plan([using("new"), role("new", { externalId: "wrong" })])).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringMatching(/^cluster.yaml:\d+ names the credentials new .*may not assume.*this external id/),
    details: { unplanned: { cluster: "prod", refusal: { path: "spec.cloudCredentials" } } },
  });
  expect(await world.refusals(file)).toEqual([
    expect.stringMatching(/create-access-entry .*--principal-arn \S+role\/new/),
  ]);
  await world.eks.createAccessEntry(entry);
  await world.eks.associateAccessPolicy(policy("AmazonEKSAdminViewPolicy"));
  expect(await world.refusals(file)).toEqual([expect.stringContaining("patch nodes, create pods/eviction")]);

  await world.eks.associateAccessPolicy(policy("AmazonEKSClusterAdminPolicy"));
  const id = await world.submit(file);
  await world.eks.deleteAccessEntry(entry);
  await world.eks.createAccessEntry(entry);
  expect((await runTaskset(world.context, id)).tasks[0].error).toContain("no longer lets");
  expect(await recorded(world)).toBe("old");
});

test("a role that leads to a namesake in another account is refused, unless the account is pinned", async () => {
  const account = "444455556666";
  const file = [using("staging"), role("staging", { arn: `arn:aws:iam::${account}:role/staging` })];
  const ours = await worldOf(using("old"));
  const theirs = await worldOf([
    using("staging", cluster({ metadata: { annotations: { "daytwo.io/account": account } } })),
    file[1],
  ]);
  // One endpoint for two accounts: the user's own calls to EKS go to ours, and the rest to theirs.
  const front = createServer((incoming, outgoing) => {
    const { endpoint } = /Credential=dummy\/.*\/eks\//.test(incoming.headers.authorization) ? ours : theirs;
    const { method, headers, url } = incoming;
    incoming.pipe(
      request(endpoint + url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      ),
    );
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${front.address().port}`;

  await expect(plan(ours.newContext({ endpoint }), desiredOf(file))).rejects.toThrow(
    /Two clusters.*444455556666.*111122223333/,
  );
  expect((await plan(ours.newContext({ endpoint, account }), desiredOf(file))).cluster.account).toBe(account);
});

test("a profile of the name is used, and a name with no definition falls back to the standard chain", async () => {
  const world = await worldOf([using("old"), role("ops")]);
  const profile = `[profile ci]\nrole_arn = ${arnOf("ops")}\nexternal_id = ${EXTERNAL_ID}\ncredential_source = Environment\n`;
  const folder = scratch();
  // The SDK warns that there are keys in the environment too.
  vi.spyOn(console, "warn").mockImplementation(() => undefined);
  vi.stubEnv("AWS_CONFIG_FILE", folder.write("config", profile));
  vi.stubEnv("AWS_ENDPOINT_URL", world.endpoint);

  expect((await world.plan(using("ci"))).notes).toEqual([expect.stringContaining("the AWS profile ci")]);
  expect(await whoIs(world.context, using("ci"))).toContain("assumed-role/ops/");
  await expect(plan(world.newContext({ profile: "other" }), desiredOf(using("ci")))).rejects.toThrow(
    "--profile says other",
  );
  // Only the profile's role may assume this one, so a later process has to start from that profile too.
  const trust = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: arnOf("ops") } };
  await world.iam.createRole({ RoleName: "far", AssumeRolePolicyDocument: JSON.stringify({ Statement: [trust] }) });
  world.pass(60_000);
  const far = desiredOf([
    rafay(cluster(), { cloudCredentials: "old", labels: { a: "b" } }),
    role("old", { arn: arnOf("far") }),
  ]);
  const first = world.newContext({ profile: "ci" });
  expect((await runTaskset(world.newContext(), await submit(first, await plan(first, far)))).status).toBe("succeeded");

  const id = await world.submit(using("ci"));
  vi.stubEnv("AWS_CONFIG_FILE", folder.write("empty", ""));
  await expect(runTaskset(world.newContext(), id)).rejects.toThrow("profile ci, which this machine lacks");
  await runTaskset(world.context, id);
  expect(await recorded(world)).toBe("ci");

  expect((await world.plan(using("nowhere"))).notes).toEqual([
    expect.stringContaining("fall back to the standard chain"),
  ]);
  await world.converge(using("nowhere"));
  expect(await recorded(world)).toBe("nowhere");
});

test("a cross-account role is assumed from the named one, and both sessions are renewed", async () => {
  const file = [using("hub", cluster(), { crossAccountRoleARN: arnOf("spoke") }), role("hub")];
  const world = await worldOf(file);
  const sessions = () => world.requests.filter(({ action }) => action === "AssumeRole").length;
  expect(await whoIs(world.context, file)).toContain("assumed-role/spoke/");
  expect([idsOf(await world.plan(file)), sessions()]).toEqual([[], 2]);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * 3_600_000 });

  expect([idsOf(await world.plan(file)), sessions()]).toEqual([[], 4]);
});

test("keys in a file are neither kept nor quoted, and nor is a bad external id", () => {
  const read = (...documents) => readFiles([{ name: "f.yaml", text: yamlOf([using("keys"), ...documents]) }]);

  const keys = read(
    document("keys", { type: "AccessKey", accessId: "hunter2", secretKey: "hunter2", extra: "hunter2" }),
  );
  const bad = read(role("a", { externalId: "hunter2 !" }), role("b", { arn: undefined }));

  expect(keys.problems).toMatchObject([{ severity: "warning", message: expect.stringContaining("--profile keys") }]);
  expect(bad.problems.map(({ message }) => message)).toEqual([
    expect.stringContaining("external id"),
    expect.stringContaining("arn is missing"),
  ]);
  expect(read(role("a"), role("a")).problems).toMatchObject([
    { severity: "error", message: expect.stringContaining("also defined") },
  ]);
  expect(JSON.stringify([keys, bad])).not.toContain("hunter2");
});
