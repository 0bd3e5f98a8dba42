import { devNull } from "node:os";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { blueprint, clusterWith, ON_SYSTEM } from "../support/blueprints.ts";
import { shellWith, start } from "../support/cli.ts";
import { CHART } from "../support/connector.ts";
import { scratch, yamlOf } from "../support/files.ts";

function helm(args, values, KUBECONFIG = devNull) {
  const { path, write } = scratch();
  return start("helm", [...args, CHART, "--values", write("values.yaml", values)], { env: { KUBECONFIG, HOME: path } });
}

async function render(values) {
  const { code, stdout, stderr } = await helm(["template", "hub0"], values);
  expect(code, stderr).toBe(0);
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  const { spec } = objects.find(({ kind }) => kind === "Deployment").spec.template;
  return { objects, spec, kinds: objects.map(({ kind }) => kind) };
}

test("by default the chart runs two containers of daytwo's image, on Linux", async () => {
  expect(await helm(["lint", "--strict"], {})).toMatchObject({ code: 0 });
  const { spec } = await render({});
  const image = `daytwo:${manifest.version}`;
  expect(spec).toMatchObject({
    nodeSelector: { "kubernetes.io/os": "linux" },
    containers: [
      {
        name: "edgeprovider",
        image,
        env: [{ valueFrom: { secretKeyRef: { name: "my-secrets", key: "hub0-cs" } } }, {}],
      },
      { name: "virtualkubelet", image },
    ],
  });
  expect(spec.containers[1].args.join("|")).toBe(
    "virtual-kubelet|--provider|web|--namespace||--nodename|iot-edge-connector-hub0|--os|Linux",
  );
});

test("the values of Microsoft's chart keep their meaning", async () => {
  const limits = { cpu: "100m", memory: "250Mi" };
  const { spec, objects, kinds } = await render({
    edgeproviderimage: { repository: "own/daytwo", tag: "latest", pullPolicy: "Always", port: 5050, limits },
    env: { nodeName: "0123", nodeOsType: "Windows", monitoredNamespace: "shop" },
    taint: { value: "{{ .Release.Name }}", effect: "NoExecute" },
    rbac: { apiVersion: "v1beta1", roleRef: "cluster-admin", serviceAccountName: "virtual-kubelet" },
    nameOverride: "edge",
    nodeSelector: { "kubernetes.io/os": "windows", role: "system" },
    tls: { secretName: "certificate" },
  });
  const [provider, kubelet] = spec.containers;
  expect(provider).toMatchObject({
    image: "own/daytwo:latest",
    args: ["edge-provider", "--port", "5050"],
    resources: { limits },
  });
  expect(kubelet.args.slice(4)).toEqual(["shop", "--nodename", "0123", "--os", "Windows"]);
  expect(Object.fromEntries(kubelet.env.map(({ name, value }) => [name, value]))).toMatchObject({
    ...{ KUBELET_PORT: "10250", VKUBELET_TAINT_VALUE: "hub0", VKUBELET_TAINT_EFFECT: "NoExecute" },
    ...{
      WEB_ENDPOINT_URL: "http://127.0.0.1:5050",
      APISERVER_KEY_LOCATION: `${kubelet.volumeMounts[0].mountPath}/tls.key`,
    },
  });
  expect(spec).toMatchObject({
    serviceAccountName: "hub0-edge-service-account",
    nodeSelector: { "kubernetes.io/os": "linux", role: "system" },
  });
  expect(objects.flatMap(({ roleRef }) => roleRef?.name ?? [])).toEqual(["cluster-admin"]);
  expect(kinds).not.toContain("ClusterRole");
});

test.each([
  [{ env: { nodeName: "" } }, "env.nodeName is required"],
  [{ env: { nodeName: null } }, "env.nodeName is required"],
  [{ env: { provider: "" } }, "env.provider is required"],
  [{ env: { nodeTaint: "azure.com/iotedge" } }, "env.nodeTaint is no longer read"],
  [{ env: { nodename: "edge" } }, "'nodename' not allowed"],
  [{ taint: { enabled: "false" } }, "/taint/enabled"],
  [{ vkimage: { repository: "microsoft/virtual-kubelet" } }, "vkimage.repository names Microsoft's image"],
])("the chart refuses %j", async (values, words) => {
  expect(await helm(["template", "hub0"], values)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
});

test("Helm installs it as a restricted pod, with and without RBAC and the taint, and so does a blueprint", async () => {
  const shell = await shellWith(clusterWith("minimal"), { kubernetes: "real" });
  const kube = clientOf(shell.kubernetesOf("prod"));
  const config = shell.write("kubeconfig", shell.kubeconfig);
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await kube.send("POST", "/api/v1/namespaces", { metadata: { name: "edge", labels } });
  const podOf = async (release) =>
    (await kube.get(`/api/v1/namespaces/edge/pods?labelSelector=release%3D${release}`)).items[0];

  const releases = { usual: {}, unbound: { rbac: { install: false } }, untainted: { taint: { enabled: false } } };
  for (const [release, values] of Object.entries(releases)) {
    expect(await helm(["install", release, "--namespace=edge"], values, config)).toMatchObject({ code: 0, stderr: "" });
    await expect.poll(() => podOf(release), { timeout: 60_000 }).toMatchObject({ status: { phase: "Running" } });
  }
  expect((await podOf("unbound")).spec.serviceAccountName).toBe("default");
  expect((await podOf("untainted")).spec.containers[1].args.join(" ")).toContain("--disable-taint true --os");

  const artifact = { type: "Helm", artifact: { chartPath: { name: `file://${CHART}` } } };
  const addon = {
    apiVersion: "infra.k8smgmt.io/v3",
    kind: "Addon",
    metadata: { name: "hub0" },
    spec: { version: "v1", namespace: "edge", artifact },
  };
  const file = shell.write(
    "next.yaml",
    [clusterWith("base v1", ON_SYSTEM), ...blueprint("v1", addon)].map(yamlOf).join("---\n"),
  );
  const { code, stderr } = await shell.daytwo("apply", file, "--yes");
  expect(code, stderr).toBe(0);
  expect(await podOf("hub0")).toMatchObject({
    spec: { nodeSelector: { role: "system", "kubernetes.io/os": "linux" } },
    status: { phase: "Running" },
  });
  expect(await shell.daytwo("plan", file, "--detailed-exitcode")).toMatchObject({ code: 0 });
});
