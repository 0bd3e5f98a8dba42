import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { edgePod, isReady, startCluster } from "../support/connector.ts";

// The kubelet on a real control plane, with a `web` provider that is not daytwo's: it knows pods by name alone, keeps
// them in memory, echoes their statuses, and fails with a 500.

const PODS = "/api/v1/namespaces/default/pods";
const RUNNING = {
  phase: "Running",
  podIP: "192.0.2.7",
  conditions: [{ type: "Ready", status: "True", lastProbeTime: null }],
};
const held = new Map();
const calls = [];
const failing = new Map();
let cluster, server, kubelet;

const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });
const pod = (name) => cluster.get(`${PODS}/${name}`);
const statusOf = async (name) => (await pod(name)).status;
const callsOn = (name) => calls.filter(([, each]) => each === name).map(([route]) => route);
const create = (name, fields = {}, path = PODS) =>
  cluster.send("POST", path, edgePod(name, { nodeName: "web", ...fields }));
const stray = (name, { nodeName = "web", namespace = "default" } = {}) =>
  held.set(name, { metadata: { namespace, name, uid: "earlier" }, spec: { nodeName }, status: RUNNING });

function answer(route, query, body) {
  const name = body?.metadata.name ?? query.get("name");
  if (body) calls.push([route, name]);
  if (failing.has(`${route} ${name}`))
    return [failing.get(`${route} ${name}`), `No ${JSON.stringify(body.spec.containers)}`];
  if (route === "deletePod") held.delete(name);
  else if (body) held.set(name, { ...body, status: { ...body.status, ...RUNNING } });
  const replies = {
    ...{ getPod: held.get(name), getPodStatus: held.get(name)?.status, getPods: [...held.values()] },
    ...{ capacity: { cpu: "20", memory: "100Gi", pods: "50" }, nodeConditions: [], nodeAddresses: null },
  };
  return body ? [200, ""] : replies[route] === undefined ? [404, ""] : [200, JSON.stringify(replies[route])];
}

function startKubelet(nodeName) {
  const args = [
    "virtual-kubelet",
    "--provider=web",
    `--nodename=${nodeName}`,
    "--namespace=default",
    "--full-resync-period=1s",
  ];
  const WEB_ENDPOINT_URL = `http://127.0.0.1:${server.address().port}`;
  return cluster.launch(args, { ...cluster.env, WEB_ENDPOINT_URL, KUBELET_ADDRESS: "127.0.0.1", KUBELET_PORT: "0" });
}

beforeAll(async () => {
  cluster = await startCluster();
  server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const [status, reply] = answer(pathname.slice(1), searchParams, JSON.parse((await text(request)) || "null"));
    response.writeHead(status).end(reply);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  kubelet = startKubelet("web");
  await kubelet.started;
});

afterAll(async () => {
  await cluster?.close();
  server?.close();
});

test("a pod is created once, updated when it changes, and otherwise left in peace", async () => {
  await create("steady");
  await eventually(() => statusOf("steady")).toMatchObject({
    podIP: "192.0.2.7",
    containerStatuses: [{ ready: true, state: { running: {} } }],
  });
  expect(held.get("steady").spec.containers[0].env).toContainEqual({ name: "KUBERNETES_SERVICE_PORT", value: "443" });
  const { resourceVersion } = (await pod("steady")).metadata;
  await setTimeout(2500);
  expect([(await pod("steady")).metadata.resourceVersion, callsOn("steady")]).toEqual([resourceVersion, ["createPod"]]);

  await cluster.kubectl("set", "image", "pod/steady", "sensor=sensor:2");

  await eventually(() => held.get("steady").spec.containers[0].image).toBe("sensor:2");
  expect(callsOn("steady")).toEqual(["createPod", "updatePod"]);
});

test("a refusal fails only a pod that is never to restart, and gives away no variable", async () => {
  const containers = [{ name: "sensor", image: "sensor", env: [{ name: "TOKEN", value: "swordfish" }] }];
  failing.set("createPod again", 500).set("createPod never", 500).set("createPod patient", 503);
  await create("again", { containers });
  for (const name of ["never", "patient"]) await create(name, { restartPolicy: "Never" });

  await eventually(() => statusOf("never")).toMatchObject({ phase: "Failed", reason: "ProviderFailed" });
  await eventually(() => callsOn("again").length > 2 && callsOn("patient").length > 2).toBe(true);
  expect(await statusOf("again")).toMatchObject({
    phase: "Pending",
    reason: "ProviderFailed",
    message: expect.stringContaining("[hidden]"),
  });
  const events = (await cluster.get("/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3Dagain"))
    .items;
  expect(events.map(({ reason }) => reason)).toEqual(["ProviderCreateFailed"]);
  expect(kubelet.log + events[0].message).not.toContain("swordfish");

  for (const name of ["again", "patient"]) failing.delete(`createPod ${name}`);
  await eventually(async () => isReady(await pod("again")) && isReady(await pod("patient"))).toBe(true);
  expect([(await statusOf("again")).reason, callsOn("never")]).toEqual([undefined, ["createPod"]]);
});

test("a pod that the provider has lost is created again, unless it may run only once", async () => {
  await Promise.all([create("lost"), create("once", { restartPolicy: "Never" })]);
  await eventually(async () => isReady(await pod("lost")) && isReady(await pod("once"))).toBe(true);
  for (const name of ["lost", "once"]) held.delete(name);

  await eventually(() => statusOf("once")).toMatchObject({ phase: "Failed", reason: "NotFound" });
  await eventually(() => callsOn("lost")).toEqual(["createPod", "createPod"]);
  expect(callsOn("once")).toEqual(["createPod"]);
});

test("a Pod stays until the provider has let it go, and a finalizer is respected", async () => {
  await create("stubborn");
  await cluster.send("PATCH", `${PODS}/stubborn`, { metadata: { finalizers: ["example.com/hold"] } });
  await eventually(async () => isReady(await pod("stubborn"))).toBe(true);
  failing.set("deletePod stubborn", 500);
  await cluster.send("DELETE", `${PODS}/stubborn?gracePeriodSeconds=1`);
  await eventually(() => callsOn("stubborn").length).toBeGreaterThan(3);
  expect(await pod("stubborn")).toMatchObject({
    metadata: { deletionGracePeriodSeconds: 1 },
    status: { phase: "Running" },
  });

  failing.delete("deletePod stubborn");

  await eventually(() => pod("stubborn")).toMatchObject({
    metadata: { deletionGracePeriodSeconds: 0 },
    status: { containerStatuses: [{ ready: false, state: { terminated: {} } }] },
  });
  expect(held.has("stubborn")).toBe(false);
});

test("a pod that has finished is left alone until it is deleted, and one past its deadline is stopped", async () => {
  await Promise.all([create("job", { restartPolicy: "Never" }), create("slow", { activeDeadlineSeconds: 2 })]);
  await eventually(() => held.has("job")).toBe(true);
  held.get("job").status = { phase: "Succeeded" };

  await eventually(() => statusOf("job")).toMatchObject({
    phase: "Succeeded",
    containerStatuses: [{ state: { terminated: { exitCode: 0 } } }],
  });
  await eventually(() => statusOf("slow")).toMatchObject({ phase: "Failed", reason: "DeadlineExceeded" });
  expect([held.has("job"), held.has("slow")]).toEqual([true, false]);
  await cluster.send("DELETE", `${PODS}/job`);
  await eventually(() => callsOn("job")).toEqual(["createPod", "deletePod"]);
});

test("an update that is refused shows in the status, and a status that is never the same is only polled", async () => {
  await Promise.all([create("stuck"), create("restless")]);
  await eventually(async () => isReady(await pod("stuck")) && isReady(await pod("restless"))).toBe(true);
  failing.set("updatePod stuck", 500);
  await cluster.kubectl("set", "image", "pod/stuck", "sensor=sensor:2");
  await eventually(() => statusOf("stuck")).toMatchObject({
    phase: "Running",
    reason: "ProviderFailed",
    containerStatuses: [{ ready: false }],
  });

  let polls = 0;
  const since = Date.now();
  held.get("restless").status = { toJSON: () => ({ ...RUNNING, message: `${++polls}` }) };
  await eventually(() => polls).toBeGreaterThan(20);
  // Twelve polls to a resync, with a getPod and a getPods besides.
  expect(polls).toBeLessThan((14 * (Date.now() - since)) / 1000 + 4);
  held.get("restless").status = RUNNING;
});

test("a readiness gate holds a pod back", async () => {
  await create("gated", { readinessGates: [{ conditionType: "example.com/open" }] });
  await eventually(() => statusOf("gated")).toMatchObject({ phase: "Running" });
  expect(isReady(await pod("gated"))).toBe(false);
  await cluster.kubectl(
    "patch",
    "pod/gated",
    "--subresource=status",
    "-p",
    '{"status":{"conditions":[{"type":"example.com/open","status":"True"}]}}',
  );
  await eventually(async () => isReady(await pod("gated"))).toBe(true);
});

test("strays are deleted by their uid, but not another node's or another namespace's", async () => {
  stray("foreign", { nodeName: "other" });
  stray("outside", { namespace: "kube-public" });
  stray("orphan");
  stray("twin");
  await create("twin");
  await create("unwatched", {}, "/api/v1/namespaces/kube-public/pods");

  await eventually(() => [callsOn("orphan"), callsOn("twin")]).toEqual([["deletePod"], ["deletePod", "createPod"]]);
  await setTimeout(1500);
  expect(["foreign", "outside", "unwatched"].flatMap(callsOn)).toEqual([]);
});

test("a node that is not virtual is never taken over", async () => {
  await cluster.send("POST", "/api/v1/nodes", { metadata: { name: "real" } });
  await create("innocent", { nodeName: "real" });
  const intruder = startKubelet("real");

  expect([(await intruder.ended)[0], intruder.log]).toEqual([3, expect.stringContaining("is not a virtual one")]);
  expect([(await cluster.get("/api/v1/nodes/real")).metadata.labels, callsOn("innocent")]).toEqual([undefined, []]);
});
