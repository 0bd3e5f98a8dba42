import { expect, test } from "vitest";
import { Lifecycle, removeStray } from "../../src/virtual-node/pods/lifecycle.ts";
import { kubeWith, podOf, runtimeOf } from "./stage.ts";

// The races that a real control plane will not run on demand.

const gate = podOf("gate");

/** `steps` has each call to the provider, and each write to Kubernetes but events. */
function meansWith(held, objects = {}) {
  const steps = [];
  const send = async (method, path, body) => {
    if (!path.endsWith("/events")) steps.push(`${method} ${body.status?.reason ?? body.preconditions?.uid}`);
    return gate;
  };
  const noting = (name, reply) => async () => steps.push(name) && reply;
  const provider = { getPod: noting("getPod", held), createPod: noting("createPod"), deletePod: noting("deletePod") };
  return {
    ...runtimeOf({ ...kubeWith(objects), send }),
    provider,
    steps,
    nodeName: "edge",
    links: async () => new Map(),
  };
}

test("a pod that the watch has not brought yet is no stray", async () => {
  const [behind, gone] = [meansWith(gate, { "pods/gate": gate }), meansWith(gate)];
  for (const means of [behind, gone]) await removeStray(means, gate.metadata);
  expect([behind.steps, gone.steps]).toEqual([["getPod"], ["getPod", "deletePod"]]);
});

test("a deletion begins with the provider, and cannot hit a later pod of the same name", async () => {
  const leaving = { ...gate, metadata: { ...gate.metadata, deletionTimestamp: "2027-01-01T00:00:00Z" } };
  const [own, later] = [meansWith(gate), meansWith(podOf("gate", { uid: "later" }))];
  for (const means of [own, later]) await new Lifecycle(means).tend(leaving);
  expect(own.steps).toEqual(["getPod", "deletePod", "PATCH Deleted", "DELETE uid-gate"]);
  expect(later.steps).not.toContain("deletePod");
});

test("no provider hears of a DaemonSet's pod", async () => {
  const means = meansWith(undefined);
  await new Lifecycle(means).tend({
    ...gate,
    metadata: { ...gate.metadata, ownerReferences: [{ kind: "DaemonSet" }] },
  });
  expect(means.steps).toEqual(["PATCH DaemonSetNotSupported"]);
});
