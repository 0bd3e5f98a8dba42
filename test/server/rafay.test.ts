import { expect, test } from "vitest";
import { cluster, rafay, withWeb, yamlOf } from "../support/files.ts";
import { clientOf, eventually, serverWith } from "../support/server.ts";

const SCRIPT = { preBootstrapCommands: ["echo hunter2"] };

/** As Rafay's own clients call it. */
function keyed({ url }, { token }, project = "shop") {
  const send = (method, path, body = undefined) =>
    clientOf(url).send(method, `/apis/infra.k8smgmt.io/v3/projects/${project}/clusters${path}`, body, {
      "X-API-KEY": token,
      "content-type": "application/json",
    });
  const ended = () =>
    eventually(async () => {
      const { status } = (await send("GET", "/prod/status")).body;
      expect(status.commonStatus.conditionStatus).not.toBe("StatusSubmitted");
      return status;
    });
  return { get: (path) => send("GET", path), apply: (file) => send("POST", "", file), ended };
}

test("a change lands, its status can be polled, and what get gives changes nothing", async () => {
  const server = await serverWith(withWeb());
  const api = keyed(server, await server.as("operator"));

  const { status, body } = await api.apply(rafay(withWeb({}, { version: "1.34" }), { labels: { env: "prod" } }));

  expect([status, body.length]).toEqual([200, 1]);
  expect(body[0].tasksetStatus).toMatch(/^PROVISION_TASKSET_STATUS_(PENDING|INPROGRESS)$/);
  const { commonStatus, lastTasksets } = await api.ended();
  expect(commonStatus).toEqual({ conditionStatus: "StatusOK" });
  expect(lastTasksets).toMatchObject([
    { tasksetId: body[0].tasksetId, tasksetStatus: "PROVISION_TASKSET_STATUS_COMPLETE" },
  ]);
  expect(lastTasksets[0].tasksetOperations).toContainEqual({
    operationName: "ClusterUpgrade",
    resourceName: "prod",
    operationStatus: "PROVISION_TASK_STATUS_SUCCESS",
  });
  expect((await server.admin.get("history")).body.items.at(-1).by.via).toBe("rafay-v3");

  const spec = (await api.get("/prod")).body;
  expect(spec).toMatchObject({ metadata: { project: "shop" }, spec: { config: { metadata: { version: "1.34" } } } });
  const listed = await eventually(async () => {
    const { items } = (await api.get("")).body;
    expect(items).toMatchObject([{ metadata: { name: "prod", labels: { env: "prod" } } }]);
    expect(items[0].spec.config.metadata.version).toBe("1.34");
    return items[0];
  });
  for (const again of [spec, listed]) {
    expect((await api.apply(again)).body).toEqual([
      { tasksetStatus: "PROVISION_TASKSET_STATUS_COMPLETE", tasksetOperations: [] },
    ]);
  }
});

test("a stuck change is reaped, and shows as failed", async () => {
  const server = await serverWith(withWeb(), { expiry: 500 });
  server.inject({ kind: "stall-update", action: "UpdateNodegroupConfig" });
  const api = keyed(server, server.admin);

  const [{ tasksetId }] = (await api.apply(yamlOf(rafay(withWeb({ maxSize: 9 }))))).body;

  expect(await api.ended()).toMatchObject({
    commonStatus: { conditionStatus: "StatusFailed", reason: expect.stringContaining("no progress") },
    lastTasksets: [{ tasksetStatus: "PROVISION_TASKSET_STATUS_FAILED" }],
  });
  expect((await server.admin.get(`tasksets/${tasksetId}`)).body.status).toBe("reaped");
});

test("a cluster is in one project, and one that has none is listed in the default", async () => {
  const server = await serverWith(withWeb());
  const names = async (project) =>
    (await keyed(server, server.admin, project).get("")).body.items.map(({ metadata }) => metadata.name);
  await server.admin.post("clusters", { name: "prod" });
  expect([await names("defaultproject"), await names("shop")]).toEqual([["prod"], []]);

  await keyed(server, server.admin, "shop").apply(rafay(cluster()));

  expect([await names("defaultproject"), await names("shop")]).toEqual([[], ["prod"]]);
  const other = keyed(server, server.admin, "other");
  expect((await other.get("/prod")).status).toBe(404);
  expect((await other.apply(rafay(withWeb({ maxSize: 9 })))).status).toBe(409);
  expect(server.changes()).toEqual([]);
});

test("a viewer is not shown what may hold secrets", async () => {
  const server = await serverWith(
    withWeb(SCRIPT, { addons: [{ name: "coredns", configurationValues: "a: hunter2" }] }),
  );
  const seenBy = async (role, path) => JSON.stringify((await keyed(server, await server.as(role)).get(path)).body);

  expect(await seenBy("operator", "/prod")).toContain("hunter2");
  for (const path of ["/prod", "/prod/status"]) expect(await seenBy("viewer", path)).not.toContain("hunter2");
});
