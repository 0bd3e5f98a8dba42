import { expect, test } from "vitest";
import { readOne } from "../../src/engine/files.ts";
import { readFiles } from "../../src/spec/read.ts";
import { clusterOf, eksctl, rafay } from "./reading.ts";

const V1 = "kind: Cluster\nmetadata: { name: shop, labels: { env: prod } }\nspec: { type: eks, blueprint: base }\n";
const V3 = `apiVersion: infra.k8smgmt.io/v3\n${V1.replace("blueprint: base", "blueprintConfig: { name: base }")}`;
const WRAPPED = { name: "shop", region: "us-west-2", labels: { env: "prod" }, blueprint: "base" };
const pinning = (account) => `annotations: { daytwo.io/account: "${account}" }`;
const together = (...texts) => readFiles(texts.map((text, index) => ({ name: `${index}.yaml`, text })));

test.each([V1, V3])("a Cluster document with no body goes with the body of its name (%#)", (envelope) => {
  expect(clusterOf(`${eksctl()}---\n${envelope}`)).toMatchObject({ ...WRAPPED, format: "eksctl" });

  const { clusters, problems } = together(envelope, eksctl().replace("shop", "other"), rafay());

  expect(problems).toEqual([]);
  expect(clusters).toMatchObject([{ name: "other" }, WRAPPED]);
  expect(clusters[0].labels).toBeUndefined();
  expect(clusters[1].source.fields.get("blueprint").file).toBe("0.yaml");
});

test.each([
  ["no body of its name", [V3, eksctl().replace("shop", "other")], /no body/],
  ["a body that has a Cluster document already", [V1, `${V1}---\n${rafay()}`], /no body/],
  ["two bodies", [V1, eksctl(), eksctl()], /Several ClusterConfig documents/],
  [
    "another account",
    [V1.replace("name: shop", `name: shop, ${pinning("111122223333")}`), eksctl(`  ${pinning("444455556666")}`)],
    /another account/,
  ],
])("a Cluster document with %s is an error", (_, texts, message) => {
  expect(together(...texts).problems).toMatchObject([
    { file: "0.yaml", severity: "error", message: expect.stringMatching(message) },
  ]);
});

test("a plan is for one cluster, of at most 500 groups", () => {
  const file = (groups) => ({
    name: "c.yaml",
    text: eksctl(`managedNodeGroups: [${Array.from({ length: groups }, (_, n) => `{ name: g${n} }`)}]`),
  });

  expect(readOne([file(500)]).desired.nodeGroups).toHaveLength(500);
  expect(() => readOne([file(501)])).toThrow("limit of 500");
  expect(() => readOne([file(1), file(1)])).toThrow("one cluster");
});
