import { expect, test } from "vitest";
import { KubeError } from "../../src/kube/client.ts";
import { isReady } from "../support/connector.ts";
import { byHand, deployed, device, gate, imagesIn, withImage } from "./gate.ts";
import { edgeStage, MINUTE, podOf } from "./stage.ts";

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
