import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Context } from "../../src/engine/context.ts";
import { observeHelmReleases } from "../../src/observe/evidence/helm-releases.ts";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { shellWith, start } from "../support/cli.ts";
import { cluster } from "../support/files.ts";

// What rests on how a real API server, and real Helm, keep their objects.

const KEY = "arn:aws:kms:us-west-2:111122223333:key/0a1b2c3d-0000-4000-8000-000000000001";
const SECRET = "/api/v1/namespaces/shop/secrets/frozen";
const COREDNS = "/api/v1/namespaces/kube-system/configmaps/coredns";

test("an immutable Secret is rewritten unread, a hand-edited Corefile is shown, and Helm's release is read", async () => {
  const frozen = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "frozen", namespace: "shop" },
    immutable: true,
    data: { a: btoa("hunter2") },
  };
  const shell = await shellWith(cluster({ addons: [{ name: "coredns", version: "1.12.1" }] }), {
    kubernetes: "real",
    workloads: [frozen],
  });
  const kube = clientOf(shell.kubernetesOf("prod"));
  const own = (await new Context({ endpoint: shell.endpoint, region: "us-west-2" }).reach({ name: "prod" })).kube;
  const coredns = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "coredns" },
    data: { Corefile: ".:53 {}", other: "x" },
  };
  await kube.send("PATCH", `${COREDNS}?fieldManager=eks`, coredns, "application/apply-patch+yaml");
  await kube.send("PATCH", `${COREDNS}?fieldManager=kubectl-edit`, { data: { Corefile: "corp.example:53 {}" } });
  mkdirSync(join(shell.path, "chart/templates"), { recursive: true });
  shell.write("chart/Chart.yaml", { apiVersion: "v2", name: "chart", version: "1.0.0" });
  shell.write("chart/templates/account.yaml", { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "app" } });
  const env = { KUBECONFIG: shell.write("kubeconfig", shell.kubeconfig), HOME: shell.path };
  const helm = await start("helm", ["install", "app", join(shell.path, "chart"), "--namespace", "shop"], { env });
  expect(helm.code, helm.stderr).toBe(0);
  const before = await kube.get(SECRET);
  const file = shell.write(
    "next.yaml",
    cluster({
      secretsEncryption: { keyARN: KEY, encryptExistingSecrets: true },
      addons: [{ name: "coredns", version: "1.12.4", resolveConflicts: "overwrite" }],
    }),
  );

  const { code, stdout, stderr } = await shell.daytwo("apply", file, "--yes");

  expect(code, stderr).toBe(0);
  expect(stdout).toContain("ConfigMap kube-system/coredns: data.Corefile (by kubectl-edit)");
  const after = await kube.get(SECRET);
  expect([after.data, after.metadata.resourceVersion === before.metadata.resourceVersion]).toEqual([
    frozen.data,
    false,
  ]);
  expect(JSON.stringify(await own.get("/api/v1/secrets", "PartialObjectMetadataList"))).not.toContain(frozen.data.a);
  expect(await observeHelmReleases(own)).toEqual([
    { name: "shop/app", objects: [{ apiVersion: "v1", kind: "ServiceAccount" }] },
  ]);
});
