import { expect, test } from "vitest";
import { faultsIn } from "../../src/operations/addons/schema.ts";
import { cluster } from "../support/files.ts";
import { worldOf } from "../support/world.ts";

const withAddon = (name, fields = {}) => cluster({ addons: [{ name, ...fields }] });

test("values that do not fit the add-on's schema are refused, unless the schema cannot be had", async () => {
  const world = await worldOf(withAddon("coredns", { version: "1.12.1", configurationValues: "corefile: 1" }));
  const wrong = withAddon("coredns", { configurationValues: "replicaCount: hunter2\nautoScaling: {enable: true}" });

  const [refusal, ...others] = await world.refusals(wrong);

  expect(refusal).toMatch(
    /^addons\[coredns\].configurationValues: .*autoScaling.enable is not known, replicaCount has to be/,
  );
  expect([refusal.includes("hunter2"), others]).toEqual([false, []]);
  expect(await world.refusals(withAddon("coredns", { version: "1.12.4" }))).toEqual([
    expect.stringContaining("corefile has to be"),
  ]);
  world.inject({ action: "DescribeAddonConfiguration", kind: "deny" });
  expect(await world.plan(wrong)).toMatchObject({ refusals: [], notes: [expect.stringContaining("were not checked")] });
  expect((await world.apply(wrong)).tasks[0].error).toContain("schema validation failed");
});

const DRAFT_6 = JSON.stringify({
  $schema: "http://json-schema.org/draft-06/schema#",
  $ref: "#/definitions/Root",
  definitions: {
    Root: {
      type: "object",
      additionalProperties: false,
      properties: {
        affinity: { type: ["object", "null"], default: {} },
        env: { $ref: "#/definitions/Env" },
        mode: { type: "string", enum: ["a", "b"] },
        on: { type: "boolean" },
        id: { type: "string", format: "uuid" },
      },
    },
    Env: { type: "object", additionalProperties: false, properties: { WARM: { type: "string", format: "integer" } } },
  },
});

test.each([
  [{ affinity: { a: 1 }, env: { WARM: "1" }, on: "yes", id: "x", mode: null }, DRAFT_6, []],
  [{ env: { WARM: 1, COLD: "1" } }, DRAFT_6, ["env.WARM has to be of type string", "env.COLD is not known"]],
  [{ mode: "c" }, DRAFT_6, ["mode has to be one of a | b"]],
  [{ a: 1 }, '{"$ref": "other.json"}', undefined],
  [{ a: 1 }, "not JSON", undefined],
])("only what is certainly wrong with %j is a fault (%#)", (values, schema, faults) => {
  expect(faultsIn(values, schema)).toEqual(faults);
});

test("before an overwrite, the plan shows the edits that would be lost, or that it could not read them", async () => {
  const fields = (manager, fieldsV1) => ({ manager, operation: "Update", fieldsType: "FieldsV1", fieldsV1 });
  const managedFields = [
    fields("eks", { "f:metadata": { "f:labels": { "f:k8s-app": {} } } }),
    fields("kubectl-edit", { "f:data": { ".": {}, "f:Corefile": {} } }),
  ];
  const metadata = { name: "coredns", namespace: "kube-system", managedFields };
  const workloads = [{ apiVersion: "v1", kind: "ConfigMap", metadata, data: { Corefile: "corp.example:53 {}" } }];
  const world = await worldOf(withAddon("coredns", { version: "1.12.1" }), { workloads });
  const notes = async (resolveConflicts) =>
    (await world.plan(withAddon("coredns", { version: "1.12.4", resolveConflicts }))).steps[0].notes;

  expect([await notes(undefined), world.requests.filter(({ service }) => service === "kubernetes")]).toEqual([[], []]);
  expect(await notes("overwrite")).toEqual([
    expect.stringContaining("are lost"),
    "  ConfigMap kube-system/coredns: data.Corefile (by kubectl-edit)",
  ]);
  world.inject({ action: "get configmaps", kind: "deny" });
  expect(await notes("overwrite")).toEqual([expect.stringContaining("could not be read")]);
});
