import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { kubeconfig } from "../../src/sandbox/kubernetes/access.ts";
import { ApiClient } from "../../src/sandbox/kubernetes/real/client.ts";
import { freePorts, startControlPlane } from "../../src/sandbox/kubernetes/real/control-plane.ts";

// The IoT Edge connector as its chart installs it, on a real control plane. The benchmark uses this too.

const BIN = fileURLToPath(new URL("../../dist/daytwo.js", import.meta.url));
export const CHART = fileURLToPath(new URL("../../charts/iot-edge-connector", import.meta.url));
export const NODE = "iot-edge-connector-hub0";
export const TOLERATION = {
  key: "virtual-kubelet.io/provider",
  operator: "Equal",
  value: "iotedge",
  effect: "NoSchedule",
};

/** A pod for the devices whose tag `site` is its name. */
export const edgePod = (name, { annotations = {}, ...spec } = {}) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: {
    name,
    labels: { "app.kubernetes.io/name": name },
    annotations: { isEdgeDeployment: "true", targetCondition: `tags.site='${name}'`, priority: "10", ...annotations },
  },
  spec: {
    containers: [{ name: "sensor", image: "registry.invalid/sensor:1" }],
    nodeSelector: { type: "virtual-kubelet" },
    tolerations: [TOLERATION],
    ...spec,
  },
});

export const isReady = (object) =>
  object.status?.conditions?.some(({ type, status }) => type + status === "ReadyTrue") ?? false;

/** A control plane, with kubectl and helm as its admin. */
export async function startCluster(flags = {}) {
  const { url, ca, adminToken: token, close } = await startControlPlane({ flags });
  const folder = mkdtempSync(join(tmpdir(), "daytwo-connector-"));
  const client = new ApiClient({ url, ca, token });
  const children = new Set();
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const configFor = (name, access) => write(name, kubeconfig(new Map([[name, { url, ca, ...access }]])));
  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: configFor("admin", { token }) };
  const run = async (program, args, input = "") => {
    const running = promisify(execFile)(program, args, { env, maxBuffer: 2 ** 26 });
    running.child.stdin.end(input);
    return (await running).stdout;
  };
  const send = (method, path, body = undefined) => client.send({ method, path, body });

  /** Runs daytwo with nothing of this process's environment. */
  function launch(args, variables) {
    const guards = { AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy", AWS_EC2_METADATA_DISABLED: "true" };
    const child = spawn(process.execPath, [BIN, ...args], { env: { HOME: folder, ...guards, ...variables } });
    const running = { pid: child.pid, log: "", ended: once(child, "close") };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (running.log += text));
    const started = Promise.race([once(child.stdout, "data"), running.ended]);
    const stop = (signal = "SIGKILL") => child.kill(signal) && running.ended;
    children.add(stop);
    return Object.assign(running, { stop, started });
  }

  return {
    url,
    ca,
    env,
    write,
    configFor,
    launch,
    send,
    get: async (path) => (await send("GET", path)).body,
    kubectl: (...args) => run("kubectl", args),
    apply: (...items) =>
      run("kubectl", ["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items })),
    helm: (args, values = {}) => run("helm", [...args, "--values", "-"], JSON.stringify(values)),
    async close() {
      await Promise.all([...children].map((stop) => stop()));
      client.close();
      await close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/**
 * Installs the chart, and does what a kubelet would with its pod: each container is a process, with the arguments and
 * variables that the chart rendered, signed in as its service account. Only ports and endpoints are changed.
 */
export async function installConnector(cluster, hub, { values = {}, moreArgs = [], server = cluster.url } = {}) {
  const [port] = await freePorts(1);
  const flags = ["--namespace=edge", "--create-namespace"];
  await cluster.helm(["upgrade", "--install", "hub0", CHART, ...flags], { edgeproviderimage: { port }, ...values });
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "my-secrets", namespace: "edge" } };
  await cluster.apply({ ...secret, stringData: { "hub0-cs": hub.connectionString } });

  const { spec } = (await cluster.get("/apis/apps/v1/namespaces/edge/deployments/hub0-iot-edge-connector")).spec
    .template;
  const token = (await cluster.kubectl("create", "token", spec.serviceAccountName, "-n=edge", "--duration=6h")).trim();
  const account = cluster.configFor("account", { token, url: server });
  const valueFrom = async ({ secretKeyRef: from }) =>
    from ? atob((await cluster.get(`/api/v1/namespaces/edge/secrets/${from.name}`)).data[from.key]) : "127.0.0.1";
  const running = {};
  const logs = [];

  async function start(name) {
    const { args, env } = spec.containers.find((container) => container.name === name);
    const variables = { KUBECONFIG: account, HUB_ENDPOINT_URL: hub.url };
    for (const each of env)
      variables[each.name] = each.valueFrom ? await valueFrom(each.valueFrom) : (each.value ?? "");
    const process = cluster.launch([...args, ...moreArgs], {
      ...variables,
      KUBELET_PORT: "0",
      KUBELET_ADDRESS: "127.0.0.1",
    });
    logs.push(process);
    running[name] = process;
    await process.started;
  }
  const names = spec.containers.map(({ name }) => name);
  const startAll = () => Promise.all(names.map(start));
  await startAll();
  return {
    spec,
    running,
    start,
    startAll,
    stopAll: (signal = undefined) => Promise.all(names.map((name) => running[name].stop(signal))),
    log: () => logs.map(({ log }) => log).join(""),
    user: `system:serviceaccount:edge:${spec.serviceAccountName}`,
  };
}
