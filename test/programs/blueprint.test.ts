import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { daemonSet, deployment, job, statefulSet } from "../sandbox/manifests.ts";
import {
  addonMaker,
  blueprint,
  clusterWith,
  configMap,
  FINISHES,
  ON_SYSTEM,
  shopOf,
  WIDGETS,
  widget,
} from "../support/blueprints.ts";
import { daytwo, shellWith } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

// Blueprints and placement on the real API server, with the real helm. The steps share one control plane.

const SETTINGS = `apiVersion: v1
kind: Secret
metadata: { name: settings }
stringData: { password: {{ .Values.password | quote }}, level: {{ .Values.level | default "none" | quote }} }
`;
const WITH_MODE = `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web }, annotations: { answer: "yes", code: "0644" } }
    spec:
      enableServiceLinks: no
      containers: [{ name: main, image: registry.invalid/app }]
      volumes: [{ name: settings, secret: { secretName: settings, defaultMode: 0644 } }]
`;

function hook(events, pod) {
  const made = job("hook", {}, pod);
  return { ...made, metadata: { ...made.metadata, annotations: { "helm.sh/hook": events } } };
}

test("charts and manifests are installed, placed, handed over, recovered and removed", async () => {
  const shell = await shellWith(clusterWith("minimal"), { kubernetes: "real" });
  const kube = clientOf(shell.kubernetesOf("prod"));
  const shop = shopOf({ kube });
  const { manifests, chart } = addonMaker();
  const temporary = scratch();
  const log = join(shell.path, "helm.log");
  // In front of the real helm, to note each call's process id and arguments.
  chmodSync(shell.write("helm", `#!/bin/sh\necho "$$ $*" >>'${log}'\nPATH="\${PATH#*:}" exec helm "$@"\n`), 0o755);
  const ignored = { KUBECONFIG: "/nowhere", HELM_KUBECONTEXT: "other", HELM_DRIVER: "memory" };
  const env = { ...shell.env, ...ignored, TMPDIR: temporary.path, PATH: `${shell.path}:${process.env.PATH}` };
  const apply = (file) => daytwo(["apply", shell.write("next.yaml", file), "--yes", "-o", "json"], { env });
  const converge = async (file) => {
    const { code, stdout, stderr } = await apply(file);
    expect(code, stdout + stderr).toBe(0);
    expect((await shell.daytwo("plan", join(shell.path, "next.yaml"), "--detailed-exitcode")).code).toBe(0);
  };
  const on = (version, placement, ...addons) => [
    clusterWith(`base ${version}`, placement),
    ...blueprint(version, ...addons),
  ];
  const revisions = async (name) =>
    (await kube.get(`${shop.pathOf("secrets")}?labelSelector=name%3D${name}`)).items.map(
      ({ metadata }) => metadata.labels.status,
    );
  const uids = (...names) => Promise.all(names.map(async (name) => (await shop.get("configmaps", name)).metadata.uid));

  const values = [{ password: "hunter2", level: "low" }, { level: "high" }];
  const webTemplates = [SETTINGS, WITH_MODE, daemonSet("agent"), hook("pre-install,pre-upgrade", FINISHES), WIDGETS];
  const v1 = [
    manifests("plain", [widget("first"), statefulSet("store", 1), job("setup", {}, FINISHES), configMap("to-chart")], {
      dependsOn: ["web"],
    }),
    chart("web", [...webTemplates, configMap("to-plain"), configMap("to-next"), configMap("dropped")], { values }),
  ];
  await converge(on("v1", undefined, ...v1));

  expect((await shop.get("secrets", "settings")).data).toEqual({ password: btoa("hunter2"), level: btoa("high") });
  expect([await shop.groupsOf("web"), await shop.groupsOf("store"), await shop.names("widgets")]).toEqual([
    ["web"],
    ["web"],
    ["first"],
  ]);

  await converge(on("v1", ON_SYSTEM, ...v1));

  expect([await shop.groupsOf("web"), await shop.groupsOf("store"), await shop.groupsOf("agent")]).toEqual([
    ["system"],
    ["system"],
    ["system", "web", "web"],
  ]);
  expect((await shop.get("deployments", "web")).spec.template).toMatchObject({
    metadata: { annotations: { answer: "yes", code: "0644" } },
    spec: { enableServiceLinks: false, volumes: [{ secret: { defaultMode: 0o644 } }] },
  });
  const placesHooks = !/^v3\.(1\d|20)\./.test(execFileSync("helm", ["version", "--short"]).toString());
  expect(await shop.groupsOf("hook")).toContain(placesHooks ? "system" : "web");

  // The next chart is packaged, and the placement is left out.
  const moved = ["to-chart", "to-plain", "to-next"];
  const before = await uids(...moved);
  const next = chart("next", [deployment("next", 1), configMap("to-chart"), configMap("to-next")]);
  const { chartPath } = next.spec.artifact.artifact;
  execFileSync("helm", ["package", chartPath.name.slice("file://".length), "--destination", shell.path]);
  chartPath.name = "file://next-1.0.0.tgz";
  const v2 = [
    chart("web", webTemplates, { version: "v2", values: values.slice(0, 1) }),
    manifests("plain", [configMap("to-plain")], { version: "v2" }),
  ];
  await converge(on("v2", undefined, ...v2, next));

  expect(await uids(...moved)).toEqual(before);
  expect([await shop.names("configmaps"), await shop.names("statefulsets")]).toEqual([moved.toSorted(), []]);
  expect(await kube.get(`${shop.pathOf("replicasets")}?labelSelector=app%3Dnext`)).toMatchObject({
    items: [{ spec: { template: { spec: { nodeSelector: ON_SYSTEM.nodeSelector } } } }],
  });
  expect(await shop.groupsOf("web")).toEqual(["system"]);

  // A chart that fails has its secrets kept out of the error. An unchanged one is not run again.
  const broken = chart("broken", ['{{ fail (printf "bad %s" .Values.password) }}'], { values });
  const { error } = (await apply(on("v3", undefined, ...v2, next, broken))).json().tasks[0];
  expect(error).toMatch(/broken cannot go on. helm says: .*bad …/);
  expect([await revisions("next"), (await revisions("web")).length]).toEqual([["deployed"], 3]);

  // Helm is stopped while it waits for a hook, and leaves its release pending.
  const slow = on("v4", undefined, chart("slow", [hook("pre-install", {}), configMap("to-next")]));
  const dying = apply(slow);
  await expect.poll(() => revisions("slow"), { timeout: 30_000 }).toEqual(["pending-install"]);
  await expect.poll(() => kube.phases("hook"), { timeout: 30_000 }).toContain("Running");
  const calls = readFileSync(log, "utf8").trim().split("\n");
  expect(calls.filter((call) => /hunter2|k8s-aws/.test(call))).toEqual([]);
  expect(readdirSync(temporary.path)).toHaveLength(1);
  dying.child.kill("SIGKILL");
  process.kill(Number.parseInt(calls.at(-1), 10), "SIGKILL");
  await dying;
  const { uid } = (await shop.get("jobs", "hook")).metadata;
  const resumed = daytwo(["taskset", "resume"], { env });
  await expect
    .poll(
      async () =>
        (await kube.pods("hook")).some(
          (pod) => pod.metadata.ownerReferences[0].uid !== uid && pod.status.phase === "Running",
        ),
      { timeout: 60_000 },
    )
    .toBe(true);
  for (const { metadata } of await kube.pods("hook"))
    await kube.send("PATCH", `/api/v1/namespaces/shop/pods/${metadata.name}`, { metadata: FINISHES });
  const { code, stderr } = await resumed;

  expect(code, stderr).toBe(0);
  expect([await revisions("slow"), await revisions("web"), await revisions("next")]).toEqual([["deployed"], [], []]);
  expect([await shop.names("configmaps"), await uids("to-next")]).toEqual([["to-next"], before.slice(2)]);
  expect([await shop.names("deployments"), await shop.names("widgets")]).toEqual([[], []]);
  expect(readdirSync(temporary.path)).toEqual([]);
}, 300_000);
