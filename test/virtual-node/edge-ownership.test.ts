import { expect, test } from "vitest";
import { isReady } from "../support/connector.ts";
import { byHand, deployed, device, gate } from "./gate.ts";
import { edgeStage, MINUTE, podOf } from "./stage.ts";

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
