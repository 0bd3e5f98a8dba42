import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { ServiceError } from "../../src/model/trouble.ts";
import { masked } from "../../src/virtual-node/masking.ts";
import { endpointOf, webProvider } from "../../src/virtual-node/web/client.ts";
import { serveProvider } from "../../src/virtual-node/web/server.ts";
import { podOf, runtimeOf } from "./stage.ts";

const gate = podOf("gate");

/** A provider that gives every request the same answer. */
async function answering(status, body = "", ofCapacity = 200) {
  const seen = [];
  const server = createServer(({ method, url }, response) => {
    seen.push(`${method} ${url}`);
    response.writeHead(url === "/capacity" ? ofCapacity : status).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    seen,
    ...webProvider(endpointOf(`http://127.0.0.1:${server.address().port}/base`, (warning) => seen.push(warning))),
  };
}

test("the client asks as the protocol has it, whatever the URL's path", async () => {
  const web = await answering(200, "null");
  for (const method of ["createPod", "updatePod", "deletePod"]) await web[method](gate);
  expect([await web.getPod(gate.metadata), await web.getPodStatus(gate.metadata), await web.getPods()]).toEqual([
    undefined,
    undefined,
    [],
  ]);
  await web.getContainerLogs({ ...gate.metadata, container: "sensor" });
  expect(web.seen).toEqual([
    ...[
      expect.stringContaining("path in WEB_ENDPOINT_URL is ignored"),
      "POST /createPod",
      "PUT /updatePod",
      "DELETE /deletePod",
    ],
    ...["GET /getPod?namespace=shop&name=gate", "GET /getPodStatus?namespace=shop&name=gate", "GET /getPods"],
    "GET /getContainerLogs?namespace=shop&podName=gate&containerName=sensor&tail=0",
  ]);
});

test("a pod with C#'s nulls is read, however large", async () => {
  const metadata = { ...gate.metadata, labels: null, annotations: { long: "x".repeat(2_000_000) } };
  const web = await answering(
    200,
    JSON.stringify({ metadata, spec: { containers: [{ name: "a", env: null }] }, status: null }),
  );
  expect(await web.getPod(gate.metadata)).toEqual({
    metadata: { ...metadata, labels: undefined },
    spec: { containers: [{ name: "a" }] },
  });
});

test.each([
  [400, "No room.", "createPod", "rejected", "No room."],
  [500, "", "createPod", "rejected", "HTTP 500"],
  [503, "Later.", "createPod", "transient", "Later."],
  [404, "", "createPod", "transient", "HTTP 404"],
  [302, "", "deletePod", "transient", "HTTP 302"],
  [200, "<html>", "getPod", "transient", "something other than a pod"],
  [200, "<html>", "getPods", "transient", "something other than a list"],
])("a %d with %j to %s is %s", async (status, body, method, trouble, words) => {
  await expect((await answering(status, body))[method](gate)).rejects.toMatchObject({
    trouble,
    message: expect.stringContaining(words),
  });
});

test("a pod that is not there counts as deleted, unless the provider is not there either", async () => {
  await expect((await answering(404, "", 404)).deletePod(gate)).rejects.toMatchObject({ trouble: "transient" });
  await expect((await answering(404)).deletePod(gate)).resolves.toBeUndefined();
});

test("a refusal that quotes the pod loses its variables' values", () => {
  const env = [
    { name: "A", value: 'top "secret"' },
    { name: "B", value: "on" },
  ];
  const pod = podOf("gate", { containers: [{ name: "sensor", env }] });
  const error = new ServiceError(`Not on: ${JSON.stringify(env)}, hunter22`, "rejected");
  expect(masked(error, pod, ["hunter22"])).toMatchObject({
    trouble: "rejected",
    message: 'Not on: [{"name":"A","value":"[hidden]"},{"name":"B","value":"on"}], [hidden]',
  });
});

test("the server takes the protocol's requests, explains each failure, and turns a web page away", async () => {
  const told = [];
  const provider = {
    createPod: async () => Promise.reject(new ServiceError("It has no targetCondition.", "rejected")),
    updatePod: async () => Promise.reject(new ServiceError("The hub is away.", "transient")),
    deletePod: async (pod) => void told.push(pod),
    getPod: async () => undefined,
    describeNode: async () => ({ conditions: [{ type: "Ready", status: "True" }] }),
    getContainerLogs: async (request) => JSON.stringify(request),
  };
  const port = await serveProvider(runtimeOf(), provider, 0);
  const ask = async (method, path, body = undefined, headers = {}) => {
    const reply = await fetch(`http://127.0.0.1:${port}${path}`, { method, body, headers });
    return `${reply.status} ${await reply.text()}`;
  };
  const pod = JSON.stringify({ ...gate, status: null });

  expect(await ask("POST", "/createPod", pod)).toBe("400 It has no targetCondition.");
  expect(await ask("PUT", "/updatePod", pod)).toBe("503 The hub is away.");
  expect([await ask("DELETE", "/deletePod", pod), told]).toEqual(["200 ", [gate]]);
  expect(await ask("GET", "/getPod?namespace=shop&name=gate")).toMatch(/^404/);
  expect(await ask("GET", "/getContainerLogs?namespace=a&podName=b&containerName=c&tail=0")).toBe(
    '200 {"namespace":"a","name":"b","container":"c"}',
  );
  expect(await ask("GET", "/getPod?namespace=..&name=gate")).toMatch(/^400 .* at namespace/);
  expect(await ask("POST", "/createPod", "{")).toMatch(/^400 The request is not valid/);
  expect(await ask("GET", "/nodeConditions")).toMatch(/^200 .*"lastHeartbeatTime":"2.*"Ready"/);
  expect(await ask("GET", "/")).toMatch(/^200/);
  expect(await ask("DELETE", "/deletePod", pod, { origin: "https://page.invalid" })).toMatch(/^403/);
  await expect(serveProvider(runtimeOf(), provider, port)).rejects.toThrow("EADDRINUSE");
});
