import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { driftNotes } from "../../src/plan/drift.ts";
import { cluster, withWeb } from "../support/files.ts";
import { idsOf, worldOf } from "../support/world.ts";

const OLD_API = "flowcontrol.apiserver.k8s.io/v1beta3";
const manifestWith = (apiVersion) =>
  `---\n# Source: a.yaml\napiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    apiVersion: ${OLD_API}\n    kind: FlowSchema\n` +
  `---\n# Source: b.yaml\nkind: FlowSchema\napiVersion: "${apiVersion}"\n`;
const stored = (name, status, release) => ({
  apiVersion: "v1",
  kind: "Secret",
  type: "helm.sh/release.v1",
  metadata: {
    name: `sh.helm.release.v1.${name}.${status}`,
    namespace: "shop",
    labels: { owner: "helm", name, status },
  },
  data: { release: btoa(release) },
});
const release = (name, status, apiVersion) =>
  stored(
    name,
    status,
    gzipSync(JSON.stringify({ config: { password: "hunter2" }, manifest: manifestWith(apiVersion) })).toString(
      "base64",
    ),
  );

test("a stored Helm release with an API that the upgrade removes stops it, and what was not checked is said", async () => {
  const workloads = [
    release("kong", "deployed", OLD_API),
    release("mended", "superseded", OLD_API),
    release("mended", "deployed", "flowcontrol.apiserver.k8s.io/v1"),
    stored("odd", "deployed", "hunter2"),
  ];
  const world = await worldOf(cluster({ version: "1.31" }), { workloads });
  world.addInsight({ cluster: "prod", kubernetesVersion: "1.32", name: "Deprecated APIs", status: "WARNING" });
  const file = cluster({ version: "1.32" });

  const plan = await world.plan(file);

  expect(plan.findings).toMatchObject([
    {
      code: "helm-release-removed-api",
      objects: ["shop/kong"],
      message: expect.stringContaining(`FlowSchema of ${OLD_API}`),
    },
    { code: "helm-releases-not-checked", objects: ["shop/odd"] },
    { code: "upgrade-insight", message: expect.stringContaining("as of 2026-07-01 00:00 UTC") },
  ]);
  expect(plan.steps[0].notes).toEqual([expect.stringMatching(/for 1.32: \d of \d pass, as of 2026-07-01 00:00 UTC/)]);
  expect(JSON.stringify(plan)).not.toContain("hunter2");
  await expect(world.apply(file)).rejects.toThrow("--accept helm-release-removed-api:shop/kong");

  world.inject({ action: "list secrets", kind: "deny" });
  expect((await world.plan(file)).findings[0]).toMatchObject({
    code: "helm-releases-not-checked",
    severity: "unknown",
  });
  await world.eks.updateClusterVersion({ name: "prod", version: "1.32" });
  world.pass(60_000);
  expect((await world.plan(cluster())).notes).toContainEqual(expect.stringContaining("Helm releases were not checked"));
  expect(await world.refusals(cluster({ version: "1.31" }))).toEqual([
    expect.stringMatching(/own rollback .* seven days/),
  ]);
});

test("a cluster that CloudFormation owns is planned from what is live, with each stack's status and drift", async () => {
  const world = await worldOf(withWeb({}, { version: "1.32" }));
  // The stack still says 1.32.
  await world.eks.updateClusterVersion({ name: "prod", version: "1.33" });
  world.pass(60_000);
  expect(idsOf(await world.plan(withWeb({ version: "1.33" })))).toEqual(["nodegroup.roll:web"]);
  const file = withWeb({ version: "1.33" }, { version: "1.34" });
  const drift = async () => (await world.plan(file)).notes.filter((note) => note.includes("CloudFormation"));

  expect(await drift()).toEqual([
    expect.stringMatching(/eksctl-prod-cluster \(CREATE_COMPLETE\) will drift in version,.*may try to go back/),
    expect.stringMatching(/eksctl-prod-nodegroup-web \(CREATE_COMPLETE\) will drift in version, releaseVersion/),
  ]);
  world.inject({ action: "DescribeStacks", kind: "deny" });
  expect(await drift()).toEqual(Array(2).fill(expect.stringContaining("(status not read)")));
  expect(await world.plan(file)).toMatchObject({ refusals: [], verdict: "safe" });
});

test.each([
  ["UPDATE_ROLLBACK_FAILED", "does not stop this plan"],
  ["UPDATE_IN_PROGRESS", "may undo these changes"],
])("a stack that is %s is pointed out", (status, said) => {
  const outcomes = [
    ...driftNotes([{ stack: "s", changes: [{ field: "maxSize" }] }], { stackStatuses: new Map([["s", status]]) }),
  ];

  expect(outcomes.at(-1).message).toMatch(new RegExp(`${status}.*maxSize.*${said}`));
});
