import { expect, test } from "vitest";
import { withWeb, yamlOf } from "../support/files.ts";
import { clientOf, serverWith } from "../support/server.ts";
import { requestsFor } from "./requests.ts";

const ROLES = ["none", "viewer", "operator", "admin"];
const PROD = "arn:aws:eks:us-west-2:111122223333:cluster/prod";

/** A server with something of `prod` in every list, and every route of its document with a request for it. */
async function walkable() {
  const server = await serverWith(withWeb());
  const { admin } = server;
  const mend = server.inject({ kind: "throttle", action: "TagResource" });
  const { id: taskset } = (await admin.apply(withWeb({ tags: { a: "b" } }))).body;
  await admin.post(`tasksets/${taskset}/cancel`);
  mend();
  const plan = (await admin.post("plans", yamlOf(withWeb()))).body.id;
  const requests = await requestsFor({ ...server, taskset, plan, token: (await server.as("viewer")).id });

  const { paths } = (await admin.get("openapi.json")).body;
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [operation.operationId, { path, method, operation }]),
  );
  expect(operations.map(([name]) => name).sort()).toEqual(Object.keys(requests).sort());
  const routes = Object.entries(requests).map(([name, request]) => {
    const { path, method, operation } = Object.fromEntries(operations)[name];
    const values = { cluster: "prod", project: "defaultproject", ...request };
    const url = path.replace(/\{(\w+)\}/g, (_, key) => values[key]);
    const send = (client) => client.send(method.toUpperCase(), url, request.body);
    return { ...request, name, method, documented: operation["x-role"], send };
  });
  return { server, routes, secrets: [PROD, '"prod"', taskset, plan] };
}

test("every route refuses a stranger, a lesser role and another cluster's token, and serves its own role", async () => {
  const { server, routes, secrets } = await walkable();
  const revoked = await server.as("admin");
  await server.admin.send("DELETE", `tokens/${revoked.id}`);
  const strangers = {
    "no token": clientOf(server.url),
    "a made-up token": clientOf(server.url, `daytwo_${"0".repeat(64)}`),
    "a revoked token": revoked,
    "an expired token": await server.as("admin", { expiresIn: 1 }),
  };
  const holders = Object.fromEntries(await Promise.all(ROLES.slice(1).map(async (it) => [it, await server.as(it)])));
  // Neither a prefix of the name, nor another letter case, nor SQL's own wildcard is the name.
  const clusters = ["*/pro", "*/PROD", "*/pro_", "arn:aws:eks:*:999999999999:*"];
  const outsider = await server.as("admin", { clusters });
  const before = server.changes();

  for (const { name, method, role, documented, elsewhere = role === "none" ? 200 : 403, send } of routes) {
    expect(documented, name).toBe(role);
    for (const [who, client] of Object.entries(strangers)) {
      expect((await send(client)).status, `${name} with ${who}`).toBe(role === "none" ? 200 : 401);
    }
    const { status, body } = await send(outsider);
    expect(status, `${name} for other clusters`).toBe(elsewhere);
    for (const secret of secrets) expect(JSON.stringify(body), name).not.toContain(secret);

    for (const [own, client] of Object.entries(holders)) {
      const reply = await send(client);
      const isAllowed = ROLES.indexOf(own) >= ROLES.indexOf(role);
      expect(`${reply.status}`, `${name} as ${own}: ${reply.body.error}`).toMatch(isAllowed ? /^20/ : /^403/);
      // The lists that the outsider found empty are not.
      if (method === "get" && /^list(Clusters|Plans|Tasksets|History)|rafayList/.test(name)) {
        expect(JSON.stringify(reply.body), name).toContain('"prod"');
      }
    }
  }
  expect(server.changes()).toEqual(before);
});

test("a token that is limited to a cluster may use every route of that cluster", async () => {
  const { server, routes } = await walkable();
  const insider = await server.as("admin", { clusters: ["arn:aws:eks:*:111122223333:cluster/pr*"] });

  const refused = [];
  for (const { name, send } of routes) if ((await send(insider)).status >= 300) refused.push(name);

  expect(refused).toEqual(routes.filter(({ unlimited }) => unlimited).map(({ name }) => name));
});

test("a path without a route needs a token too", async () => {
  const server = await serverWith(withWeb());

  expect((await clientOf(server.url).get("/nowhere")).status).toBe(401);
  expect(await server.admin.get("/nowhere")).toMatchObject({
    status: 404,
    body: { error: expect.stringContaining("openapi") },
  });
});
