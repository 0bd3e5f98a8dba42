import { afterEach, expect, test, vi } from "vitest";
import { enrol } from "../../src/service/registry.ts";
import { cluster, group, withWeb } from "../support/files.ts";
import { eventually, serverWith } from "../support/server.ts";
import { desiredOf } from "../support/world.ts";

const named = (name, region = "us-west-2", fields = {}) => withWeb(fields, { metadata: { name, region } });

function serverOf(...files) {
  vi.stubEnv("AWS_REGION", "us-west-2");
  return serverWith(files[0], { region: undefined }, { clusters: files.map(desiredOf) });
}
afterEach(() => vi.unstubAllEnvs());

test("every list gives the same, page by page, as it does at once", async () => {
  const three = cluster({ managedNodeGroups: ["c", "a", "b"].map((name) => group(name)) });
  const server = await serverOf(three, named("dev"), named("Dev-2"), named("dev", "eu-west-1"));
  const { admin } = server;
  for (const [n, file] of [named("dev"), named("Dev-2"), named("dev", "eu-west-1")].entries()) {
    const tagged = { ...file, managedNodeGroups: [group("web", { tags: { a: "b" } })] };
    const plan = await admin.post("plans", tagged);
    expect(plan.body.steps, plan.body.error).toHaveLength(1);
    const applied = await admin.post(`plans/${plan.body.id}/apply`);
    expect(applied.status, applied.body.error).toBe(202);
    await admin.settled(applied.body.id);
    await admin.send("PUT", `credentials/c${n}`, { roleArn: "arn:aws:iam::111122223333:role/ci" });
    await server.as("viewer");
  }
  const keyOf = ({ id, name, arn, taskset, action }) => [id, name, arn, taskset, action].join();

  for (const list of "clusters plans tasksets history tokens credentials clusters/prod/nodegroups".split(" ")) {
    const whole = (await admin.get(list)).body;
    const paged = [];
    for (let next = ""; next !== null; ) {
      const { body } = await admin.get(`${list}?limit=1${next && `&cursor=${encodeURIComponent(next)}`}`);
      expect(body.items, list).toHaveLength(1);
      paged.push(...body.items);
      next = body.next;
    }
    expect([whole.items.length > 2, whole.next], list).toEqual([true, null]);
    expect(paged.map(keyOf), list).toEqual(whole.items.map(keyOf));
  }
  expect((await admin.get("history?cluster=dev&region=eu-west-1")).body.items).toHaveLength(2);
  expect((await admin.get("tasksets?cluster=dev&status=succeeded")).body.items).toHaveLength(2);
});

test("a region's clusters are registered and read, and one that cannot be read says so", async () => {
  const server = await serverOf(named("dev"), named("prod"));
  const { admin } = server;

  expect((await admin.post("discoveries")).body.registered).toHaveLength(2);
  expect((await admin.post("discoveries")).body.registered).toEqual([]);
  await eventually(async () => {
    expect((await admin.get("clusters")).body.items).toMatchObject([
      { name: "dev", version: "1.33", nodegroupCount: 1, registered: true },
      { name: "prod", version: "1.33", credentials: null },
    ]);
  });

  server.inject({ kind: "deny", action: "DescribeCluster" });
  await admin.get("clusters/dev");
  await admin.send("DELETE", "clusters/prod");
  expect((await admin.get("clusters")).body.items).toMatchObject([
    { name: "dev", status: "UNKNOWN", errors: [expect.stringContaining("DescribeCluster")] },
  ]);
  expect(server.changes()).toEqual([]);
});

test("a name that two registered clusters have is not guessed at", async () => {
  const server = await serverOf(named("dev"), named("dev", "eu-west-1", { desiredCapacity: 3 }));
  const { admin } = server;
  for (const region of ["us-west-2", "eu-west-1"]) await admin.post("clusters", { name: "dev", region });

  expect((await admin.post("clusters/dev/nodegroups/web/scale", { desired: 1 })).body.error).toContain("dev may mean");
  expect((await admin.get("clusters/dev/nodegroups?region=eu-west-1")).body.items[0].desiredSize).toBe(3);
  const european = await server.as("viewer", { clusters: ["arn:aws:eks:eu-*"] });
  expect((await european.get("clusters/dev")).body.region).toBe("eu-west-1");
  expect((await european.get("clusters/dev?region=us-west-2")).status).toBe(403);
  // It is not told whether another's cluster exists.
  expect((await european.get("clusters/none?region=us-west-2")).status).toBe(403);
  expect((await european.get("clusters/none?region=eu-west-1")).body.error).not.toContain("dev");
});

test("a retry is for its own cluster, though a namesake is registered in another account", async () => {
  const server = await serverOf(named("dev"));
  const { admin } = server;
  const identity = { name: "dev", region: "us-west-2", account: "444455556666" };
  const arn = "arn:aws:eks:us-west-2:444455556666:cluster/dev";
  await enrol(server.service.db, { identity: { ...identity, arn } }, Date.now());
  server.inject({ kind: "deny", action: "TagResource", times: 1 });
  const applied = await admin.apply(named("dev", "us-west-2", { tags: { a: "b" } }), `account=${server.account}`);
  await admin.settled(applied.body.id);

  const { status, body } = await admin.post(`tasksets/${applied.body.id}/retry`);

  expect([status, body.error, body.account]).toEqual([202, undefined, server.account]);
});

test("a taskset whose cluster is gone does not name the other clusters", async () => {
  const server = await serverOf(named("dev"), named("merger"));
  const dev = await server.as("operator", { clusters: ["*/dev"] });
  const mend = server.inject({ kind: "expired-token", action: "TagResource" });
  const { id } = await dev.settled((await dev.apply(named("dev", "us-west-2", { tags: { a: "b" } }))).body.id);
  mend();
  server.cloud.region("us-west-2").clusters.delete("dev");

  await dev.post(`tasksets/${id}/resume`);

  const told = JSON.stringify([await dev.settled(id), await dev.post("tasksets/reap", { expiry: 0 })]);
  expect(told).toContain("There is no cluster dev");
  expect(told).not.toContain("merger");
});

test("an ARN's region has to be a region, since it becomes part of a host's name", async () => {
  const { admin } = await serverOf(named("dev"));
  const arn = "arn:aws:eks:s3-us-west-2:111122223333:cluster/dev";

  expect((await admin.get(`clusters/${encodeURIComponent(arn)}`)).status).toBe(400);
});
