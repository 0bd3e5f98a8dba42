import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Hub, signature } from "../../src/virtual-node/iotedge/hub.ts";
import { edgeSettingsOf } from "../../src/virtual-node/iotedge/settings.ts";
import { isReady } from "../support/connector.ts";
import { deployed, gate } from "./gate.ts";
import { edgeStage, MINUTE, podOf, runtimeOf } from "./stage.ts";

test("a signature is the one that Microsoft's SDK makes", () => {
  const connection = { host: "hub.example.net", policy: "owner", key: Buffer.from("daytwo-test-key") };
  expect(signature(connection, 1_800_000_000)).toBe(
    "SharedAccessSignature sr=hub.example.net&sig=oPYH%2Bzx0feg4gNqOT3XbFtrr4eNm%2FcjHHFw5cRRY7EM%3D&skn=owner&se=1800000000",
  );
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
