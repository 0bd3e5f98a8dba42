import { expect, test } from "vitest";
import { progressOf } from "../../src/virtual-node/iotedge/progress.ts";
import { isReady } from "../support/connector.ts";
import { deployed, device, gate, withImage } from "./gate.ts";
import { edgeStage, MINUTE, podOf } from "./stage.ts";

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
