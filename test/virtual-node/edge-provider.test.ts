import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { KubeError } from "../../src/kube/client.ts";
import { Hub, signature } from "../../src/virtual-node/iotedge/hub.ts";
import { progressOf } from "../../src/virtual-node/iotedge/progress.ts";
import { edgeSettingsOf } from "../../src/virtual-node/iotedge/settings.ts";
import { isReady } from "../support/connector.ts";
import { edgeStage, MINUTE, podOf, runtimeOf } from "./stage.ts";

const device = (id, fields = {}) => ({ id, tags: { site: "gate" }, ...fields });
const gate = podOf("gate");
const withImage = (image, name = "gate") => podOf(name, { containers: [{ name: "sensor", image }] });
const imagesIn = (hub) =>
  hub
    .deployments()
    .map(({ content }) => content.modulesContent.$edgeAgent["properties.desired"].modules.sensor.settings.image);

async function deployed(options = {}) {
  const stage = await edgeStage({ devices: [device("one")], ...options });
  await stage.edge.create(gate);
  await stage.pass(MINUTE);
  return stage;
}

/** As someone in the portal would. */
async function byHand(hub, method, { id, etag, ...body }) {
  const { connection } = edgeSettingsOf({ HUB_CONNECTION_STRING: hub.connectionString });
  const headers = {
    authorization: signature(connection, 2e9),
    "content-type": "application/json",
    ...(etag && { "if-match": `"${etag}"` }),
  };
  const reply = await fetch(`${hub.url}/configurations/${id}?api-version=2021-04-12`, {
    method,
    headers,
    body: JSON.stringify({ id, ...body }),
  });
  expect(reply.status).toBeLessThan(300);
}

test("a signature is the one that Microsoft's SDK makes", () => {
  const connection = { host: "hub.example.net", policy: "owner", key: Buffer.from("daytwo-test-key") };
  expect(signature(connection, 1_800_000_000)).toBe(
    "SharedAccessSignature sr=hub.example.net&sig=oPYH%2Bzx0feg4gNqOT3XbFtrr4eNm%2FcjHHFw5cRRY7EM%3D&skn=owner&se=1800000000",
  );
});

test.each([
  [undefined, "Pending", "NotEvaluated"],
  [[0, 0, 0, 0], "Pending", "NoDevices"],
  [[3, 0, 0, 0], "Pending", "NotApplied"],
  [[3, 3, undefined, undefined], "Running", "AwaitingReports"],
  [[3, 3, 2, 0], "Running", "AwaitingReports"],
  [[3, 3, 2, 1], "Running", "DevicesFailing"],
  [[3, 3, 3, 1], "Running", "DevicesFailing"],
  [[3, 3, 3, 0], "Running", undefined],
  [[3, 2, 2, 0], "Running", undefined],
])("counts of %j make a pod %s, for the reason %s", (counts, phase, reason) => {
  const [targetedCount, appliedCount, reportedSuccessfulCount, reportedFailedCount] = counts ?? [];
  const results = { targetedCount, appliedCount, reportedSuccessfulCount, reportedFailedCount };
  const standing = progressOf("d", results);
  expect([standing.phase, standing.reason, !!standing.ready]).toEqual([phase, reason, !reason]);
});

test("100 pods, with a restart every so often, are each deployed once, and no minute has more than 20 calls", async () => {
  const { hub, edge, start, pass, writes } = await edgeStage();
  const pods = Array.from({ length: 100 }, (_, index) => podOf(`site-${index}`));
  let running = edge;
  for (const lasts of [MINUTE, 7000, 3100, 100, 8 * MINUTE]) {
    for (const pod of pods) await running.create(pod);
    await pass(lasts);
    running.stop();
    running = start();
  }

  expect([hub.deployments().length, writes().length]).toEqual([100, 100]);
  const times = hub.calls.map(({ at }) => at);
  expect(Math.min(...times.slice(20).map((at, index) => at - times[index]))).toBeGreaterThan(MINUTE);
});

test("new content is created before the old is deleted, and a new aim is changed in place", async () => {
  const { hub, edge, pass, writes } = await deployed();
  await edge.update(withImage("sensor:2"));
  await pass(MINUTE);
  expect([writes(), imagesIn(hub)]).toEqual([["PUT", "PUT", "DELETE"], ["sensor:2"]]);
  const [{ id }] = hub.deployments();

  await edge.update({
    ...withImage("sensor:2"),
    metadata: podOf("gate", { annotations: { priority: "99" } }).metadata,
  });
  await pass(MINUTE);

  expect(hub.deployments()).toMatchObject([{ id, priority: 99 }]);
  expect(writes()).toHaveLength(4);
});

test.each([
  ["the same priority", "10"],
  ["a lower priority", "5"],
])("a device never falls to a third deployment while new content of %s takes over", async (_, priority) => {
  const { hub, edge, pass } = await deployed({ firstMetricsMs: 2 * MINUTE, units: 2 });
  const [{ id, content, targetCondition }] = hub.deployments();
  await byHand(hub, "PUT", { id: "clear", content, targetCondition, priority: 0 });
  await pass(3 * MINUTE);
  const given = new Set();

  await edge.update({ ...withImage("sensor:2"), metadata: podOf("gate", { annotations: { priority } }).metadata });
  await pass(4 * MINUTE, () => !given.add(hub.appliedTo("one")));

  expect([...given]).toEqual([id, hub.deployments()[1].id]);
  expect(imagesIn(hub)).toEqual(["registry.invalid/sensor:1", "sensor:2"]);
});

test("a pod is not Ready on the strength of what it asked for before", async () => {
  const { hub, edge, pass } = await deployed({ firstMetricsMs: 30_000 });
  await pass(MINUTE);
  hub.loseNextAnswer("PUT");
  await edge.update(podOf("gate", { annotations: { targetCondition: "tags.site='nowhere'" } }));
  const reasons = new Set();
  for (let second = 0; second < 90; second++) {
    reasons.add((await edge.status(gate)).reason);
    await pass(1000);
  }
  expect([...reasons]).toEqual(["WaitingForHub", "NotEvaluated", "NoDevices"]);

  await edge.update(gate);
  await pass(2 * MINUTE);
  expect(isReady({ status: await edge.status(gate) })).toBe(true);
  hub.setOutage("reset");
  await edge.update(withImage("sensor:2"));
  await pass(MINUTE);
  expect(await edge.status(gate)).toMatchObject({
    phase: "Running",
    reason: "WaitingForHub",
    containerStatuses: [{ ready: false }],
  });
});

test("a ConfigMap that is deleted sends no defaults to the devices, even after a restart, until an empty one says so", async () => {
  const { edge, start, objects, pass, writes } = await deployed({
    objects: { "configmaps/sensor": { data: { status: "stopped" } } },
  });
  delete objects["configmaps/sensor"];
  await pass(2 * MINUTE);
  expect((await edge.status(gate)).message).toContain("ConfigMap shop/sensor has been deleted");
  edge.stop();
  const next = start();
  await expect(next.update(gate)).rejects.toThrow("has been deleted");
  await pass(2 * MINUTE);
  expect(writes()).toEqual(["PUT"]);

  objects["configmaps/sensor"] = {};
  await pass(2 * MINUTE);
  expect(writes()).toEqual(["PUT", "PUT", "DELETE"]);
  delete objects["configmaps/sensor"];
  await pass(2 * MINUTE);
  expect(isReady({ status: await next.status(gate) })).toBe(true);
});

test("going back to earlier content, with a wider condition, drops no device", async () => {
  const devices = [device("one"), device("two", { tags: { site: "dock" } })];
  const { hub, edge, pass } = await deployed({ devices, firstMetricsMs: 2 * MINUTE, units: 2 });
  const targetCondition = "tags.site='gate' OR tags.site='dock'";
  await byHand(hub, "PUT", { id: "clear", content: hub.deployments()[0].content, targetCondition, priority: 0 });
  await pass(20 * MINUTE);
  const { metadata } = podOf("gate", { annotations: { targetCondition } });
  await edge.update({ ...withImage("sensor:2"), metadata });
  await pass(5 * MINUTE, () => hub.appliedTo("two") !== "clear");
  const given = new Set();

  await edge.update({ ...gate, metadata });
  await pass(8 * MINUTE, () => !given.add(hub.appliedTo("two")));

  expect([given.has("clear"), hub.deployments().length, hub.appliedTo("two")]).toEqual([
    false,
    2,
    hub.deployments()[0].id,
  ]);
});

test("in a full hub, a deployment that is no good is not sent again and again either", async () => {
  const { hub, edge, pass } = await deployed({ maxDeployments: 1 });
  await edge.create(podOf("other"));
  await pass(MINUTE);
  await edge.update(podOf("other", { annotations: { targetCondition: "(" } }));
  await pass(12 * MINUTE);
  expect(hub.calls.filter(({ status }) => status >= 400).map(({ status }) => status)).toEqual([413, 400, 400]);
});

test("a ConfigMap that arrives just after its pod is in the first deployment", async () => {
  const { hub, edge, objects, pass, writes } = await edgeStage();
  await pass(20_000);
  await edge.create(gate);
  await pass(1000);
  objects["configmaps/sensor"] = { data: { desiredProperties: '{"unit": "C"}' } };
  await pass(2 * MINUTE);

  expect(writes()).toEqual(["PUT"]);
  expect(hub.deployments()[0].content.modulesContent.sensor).toEqual({ "properties.desired": { unit: "C" } });
});

test("a ConfigMap that is broken, or cannot be read, leaves the deployment as it is", async () => {
  const { edge, objects, pass, writes } = await deployed();
  objects["configmaps/sensor"] = new KubeError("Away", "transient", 503);
  await pass(2 * MINUTE);
  expect(isReady({ status: await edge.status(gate) })).toBe(true);

  objects["configmaps/sensor"] = { data: { createOptions: "{" } };
  await pass(2 * MINUTE);
  const status = await edge.status(gate);
  expect(status).toMatchObject({
    phase: "Running",
    reason: "DeploymentRefused",
    message: expect.stringContaining("createOptions is not JSON"),
  });
  expect(isReady({ status })).toBe(false);

  delete objects["configmaps/sensor"];
  await pass(2 * MINUTE);
  expect([isReady({ status: await edge.status(gate) }), writes()]).toEqual([true, ["PUT"]]);
});

test("after a restart, a pod is known by its deployment, which is neither touched nor made again", async () => {
  const { edge, start, pass, writes } = await edgeStage({ devices: [device("one")] });
  const dotted = podOf("gate.v2", { annotations: gate.metadata.annotations });
  await edge.create(dotted);
  await pass(MINUTE);
  edge.stop();
  const next = start();

  expect(await next.pods()).toMatchObject([
    { metadata: { namespace: "shop", name: "gate.v2", uid: dotted.metadata.uid } },
  ]);
  expect(isReady({ status: await next.status(dotted) })).toBe(true);
  await pass(10 * MINUTE);
  await next.update(dotted);
  await pass(MINUTE);
  expect(writes()).toEqual(["PUT"]);
});

test("only what was made for this cluster is touched: not another's, not a person's, not a clone", async () => {
  const { hub, edge, start, pass } = await deployed({ units: 3 });
  const [{ content, labels, targetCondition }] = hub.deployments();
  await byHand(hub, "PUT", { id: "gate", content, targetCondition, priority: 1 });
  await byHand(hub, "PUT", { id: "clone", content, targetCondition, priority: 1, labels });
  await start("cluster-2").create(podOf("gate", { uid: "theirs" }));
  await pass(MINUTE);

  expect(await edge.pods()).toHaveLength(1);
  expect((await edge.status(gate)).message).toMatch(/The deployment shop-gate-\w+ has the same condition and priority/);
  await edge.delete(gate);

  expect(hub.deployments().map(({ id, labels }) => labels?.["daytwo-uid"] === "theirs" || id)).toEqual([
    "gate",
    "clone",
    true,
  ]);
  expect(await edge.pods()).toEqual([]);
});

test("a deployment that is edited or deleted by hand is set right, and keeps its custom metrics", async () => {
  const { hub, pass } = await deployed({ units: 2 });
  const [{ id, etag, content, labels, targetCondition }] = hub.deployments();
  const metrics = { queries: { all: "SELECT deviceId FROM devices" } };
  await byHand(hub, "PUT", { id, etag, content, labels, targetCondition, priority: 0, metrics });
  await pass(MINUTE);
  expect(hub.deployments()).toMatchObject([{ id, priority: 10, metrics }]);

  await byHand(hub, "DELETE", { id });
  await pass(MINUTE);
  expect(hub.deployments()).toMatchObject([{ id }]);
});

test("a pod of the same name and a new uid takes the old one's place, and a late deletion of the old spares it", async () => {
  const { hub, edge, pass } = await deployed();
  await edge.create(podOf("gate", { uid: "second" }));
  await pass(MINUTE);
  await edge.delete(gate);
  await pass(MINUTE);
  expect(hub.deployments().map(({ labels }) => labels["daytwo-uid"])).toEqual(["second"]);
});

test("answers that are lost duplicate nothing, and leave nothing behind", async () => {
  const { hub, edge, pass, writes } = await edgeStage();
  hub.loseNextAnswer("PUT");
  await edge.create(gate);
  await pass(MINUTE, () => hub.deployments().length > 0);
  hub.loseNextAnswer("DELETE");

  await edge.delete(gate);

  expect([hub.deployments(), writes()]).toEqual([[], ["PUT", "DELETE"]]);
});

test.each(["unavailable", "reset"])(
  "through an hour of a hub that is %s, pods stay Ready and changes wait",
  async (kind) => {
    const { hub, edge, pass, writes } = await deployed();
    const [leaving, coming] = [podOf("leaving"), podOf("coming")];
    await edge.create(leaving);
    await pass(MINUTE);
    hub.setOutage(kind);
    const mark = hub.calls.length;

    await edge.create(coming);
    await expect(edge.delete(leaving)).rejects.toMatchObject({ trouble: "transient" });
    await pass(60 * MINUTE);

    const status = await edge.status(gate);
    expect([isReady({ status }), status.message]).toEqual([
      true,
      expect.stringContaining("last read at 2027-01-01T00:0"),
    ]);
    expect(await edge.status(coming)).toMatchObject({ phase: "Pending", reason: "WaitingForHub" });
    expect([isReady({ status: await edge.provider.describeNode() }), (await edge.hubCondition()).status]).toEqual([
      true,
      "False",
    ]);
    expect(hub.calls.length - mark).toBeLessThan(130);

    hub.setOutage(undefined);
    await pass(MINUTE);
    expect(hub.deployments().map(({ labels }) => labels["daytwo-pod"])).toEqual(["gate", "coming"]);
    expect([writes(), (await edge.hubCondition()).status]).toEqual([["PUT", "PUT", "DELETE", "PUT"], "True"]);
  },
);

test("a provider that has never read the hub says that it does not know, and not that there is no pod", async () => {
  const { hub, edge, start } = await deployed();
  edge.stop();
  hub.setOutage("unavailable");
  const next = start();
  for (const ask of [next.status, next.delete, next.pods])
    await expect(ask(gate)).rejects.toMatchObject({ trouble: "transient" });
});

test("a wrong key is named in the node's condition, without the key", async () => {
  const HUB_CONNECTION_STRING =
    "HostName=sandbox.azure-devices.invalid;SharedAccessKeyName=iothubowner;SharedAccessKey=d3Jvbmc=";
  const { edge, pass } = await edgeStage({ env: { HUB_CONNECTION_STRING } });
  await pass(MINUTE);
  const condition = await edge.hubCondition();
  expect(condition).toMatchObject({ status: "False", message: expect.stringContaining("Check HUB_CONNECTION_STRING") });
  expect(condition.message + edge.lines).not.toContain("d3Jvbmc");
});

test("a deployment that the hub refuses says why, is not sent again and again, and holds up no other", async () => {
  const { hub, edge, pass } = await edgeStage();
  const bad = podOf("bad", { annotations: { targetCondition: 'tags.site="gate"' } });
  await edge.create(bad);
  await edge.create(gate);
  await pass(4 * MINUTE);

  expect(await edge.status(bad)).toMatchObject({
    phase: "Pending",
    reason: "DeploymentRefused",
    message: expect.stringContaining("IoT Hub did not create"),
  });
  expect(hub.calls.filter(({ method }) => method === "PUT").map(({ status }) => status)).toEqual([400, 200]);

  await edge.update(podOf("bad"));
  await pass(15_000);
  expect(hub.deployments()).toHaveLength(2);
});

test("in a full hub the old deployment stays, until there is room for the new", async () => {
  const { hub, edge, pass } = await deployed({ maxDeployments: 2 });
  await edge.create(withImage("other", "other"));
  await pass(MINUTE);
  await edge.update(withImage("sensor:2"));
  await pass(MINUTE);
  expect(imagesIn(hub)).toEqual(["registry.invalid/sensor:1", "other"]);
  expect((await edge.status(gate)).message).toContain("IoT Hub is full");

  await edge.create(podOf("third"));
  await pass(MINUTE);
  expect(hub.calls.filter(({ status }) => status === 413)).toHaveLength(1);
  await edge.delete(podOf("third"));
  await edge.delete(podOf("other"));
  await pass(MINUTE);

  expect(imagesIn(hub)).toEqual(["sensor:2"]);
});

test("a refusal that quotes a variable's value does not pass it on", async () => {
  const { edge, pass } = await edgeStage();
  const containers = [{ name: "sensor", image: "sensor", env: [{ name: "TOKEN", value: "swordfish" }] }];
  const pod = podOf("gate", { containers, annotations: { targetCondition: "swordfish" } });
  await edge.create(pod);
  await pass(MINUTE);
  const { message } = await edge.status(pod);
  expect(message).toContain("[hidden]");
  expect(message + edge.lines).not.toContain("swordfish");
});

test("a proxy's 404 does not mean that a deployment has gone", async () => {
  const proxy = createServer((_, response) => response.writeHead(404).end("<html>")).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const settings = edgeSettingsOf({
    HUB_CONNECTION_STRING: "HostName=hub.invalid;SharedAccessKeyName=owner;SharedAccessKey=a2V5",
    HUB_ENDPOINT_URL: `http://127.0.0.1:${proxy.address().port}`,
    HUB_OPERATIONS_PER_MINUTE: "60000",
  });
  await expect(new Hub(runtimeOf(), settings).delete({ id: "a", etag: "1" })).rejects.toMatchObject({
    trouble: "transient",
  });
});

test("a hub that throttles is backed off from, and gets everything in the end", async () => {
  const { hub, edge, pass, writes } = await edgeStage({ env: { HUB_OPERATIONS_PER_MINUTE: "200" } });
  for (let index = 0; index < 30; index++) await edge.create(podOf(`site-${index}`));
  await pass(5 * MINUTE);
  expect(hub.calls.filter(({ status }) => status === 429).length).toBeGreaterThan(0);
  expect(writes()).toHaveLength(30);
});

test("a pod that stops being an edge deployment loses its deployment, and one of a DaemonSet never gets one", async () => {
  const { hub, edge, pass } = await deployed();
  const agent = podOf("agent");
  agent.metadata.ownerReferences = [{ kind: "DaemonSet" }];
  await edge.create(agent);
  await edge.update(podOf("gate", { annotations: { isEdgeDeployment: "false" } }));
  await pass(MINUTE);
  expect(hub.deployments()).toEqual([]);
  expect([(await edge.status(agent)).reason, (await edge.status(gate)).reason]).toEqual([
    "DaemonSetNotSupported",
    "NotEdgeDeployment",
  ]);
});

test("logs come from the devices, each line with its device if there are several", async () => {
  const logs = { sensor: "a\nb\n", "sensor-proxy": "not this\n" };
  const { hub, edge, pass } = await edgeStage({ devices: [device("one", { logs })] });
  await edge.create(podOf("gate", { containers: Object.keys(logs).map((name) => ({ name, image: name })) }));
  const request = { ...gate.metadata, container: "sensor" };
  await expect(edge.logs(request)).rejects.toThrow("has no deployment");
  await pass(MINUTE);
  expect(await edge.logs(request)).toBe("a\nb\n");

  hub.setDevice(device("two", { logs }));
  hub.setDevice(device("three", { state: "offline" }));
  await pass(6 * MINUTE);

  expect(await edge.logs({ ...request, tail: 1 })).toMatch(
    /^\[one\] b\n\[two\] b\n\[three\] \(IoT Hub did not reach three: .+\)\n$/,
  );
});
