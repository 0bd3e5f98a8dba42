import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { startIotHub } from "../../src/sandbox/iot-hub/hub.ts";
import { daemonSet } from "../sandbox/manifests.ts";
import { daytwo } from "../support/cli.ts";
import { edgePod, installConnector, isReady, NODE, startCluster, TOLERATION } from "../support/connector.ts";

// The connector on the real API server and scheduler, with the chart's RBAC and arguments. The tests share one
// cluster, and run in order. Time runs 30 times faster than by default, on a hub of 30 units.

const EXAMPLE = fileURLToPath(new URL("../../examples/iot-edge/thermostat.yaml", import.meta.url));
const PODS = "/api/v1/namespaces/default/pods";
const QUICK = { moreArgs: ["--full-resync-period=2s"] };
const PASSWORD = "correct-horse-battery";
let cluster, hub, connector, line;

const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });
const pod = (name) => cluster.get(`${PODS}/${name}`);
const podsOf = async (app) => (await cluster.get(`${PODS}?labelSelector=app%3D${app}`)).items;
const node = () => cluster.get(`/api/v1/nodes/${NODE}`);
const condition = async (wanted) => (await node()).status?.conditions.find(({ type }) => type === wanted)?.status;
const deploymentsOf = (name) => hub.deployments().filter(({ labels }) => labels["daytwo-pod"]?.startsWith(name));
const moduleOf = (deployment, name) =>
  deployment?.content.modulesContent.$edgeAgent["properties.desired"].modules[name];
const writesSince = (mark) => hub.calls.slice(mark).filter(({ method }) => method === "PUT" || method === "DELETE");
const install = (values = {}) =>
  installConnector(cluster, hub, {
    ...QUICK,
    server: line.url,
    values: { ...values, env: { hubOperationsPerMinute: 600, ...values.env } },
  });

async function running(name, fields = {}) {
  hub.setDevice({ id: name, tags: { site: name } });
  await cluster.send("POST", PODS, edgePod(name, fields));
  await eventually(async () => isReady(await pod(name))).toBe(true);
  return pod(name);
}

/** Between the connector and the API server, so that its connections can be cut. */
async function lineTo(url) {
  const sockets = new Set();
  const line = { isDown: false };
  const server = createServer((near) => {
    if (line.isDown) return void near.destroy();
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [near, far])
      sockets.add(socket.on("error", () => {}).on("close", () => near.destroy() && far.destroy()));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cut = () => sockets.forEach((socket) => void socket.destroy());
  return Object.assign(line, { url: `https://127.0.0.1:${server.address().port}`, cut, close: () => server.close() });
}

beforeAll(async () => {
  cluster = await startCluster({
    "kube-controller-manager": [
      "--node-monitor-grace-period=6s",
      "--node-monitor-period=1s",
      "--node-eviction-rate=10",
    ],
  });
  hub = await startIotHub({ units: 30, firstMetricsMs: 200, metricsEveryMs: 200 });
  line = await lineTo(cluster.url);
  connector = await install();
});

afterEach(({ task }) => {
  if (task.result?.state === "fail") console.error(connector.log());
  expect(hub.calls.filter(({ status }) => [400, 401, 429].includes(status))).toEqual([]);
  expect(connector.log()).not.toMatch(/does not let you|Unexpected error/);
  for (const secret of [PASSWORD, hub.connectionString.split("Key=")[1]]) expect(connector.log()).not.toContain(secret);
});

afterAll(async () => {
  await Promise.all([cluster?.close(), hub?.close()]);
  line?.close();
});

test("the node is Ready and tainted, holds its lease, and does not take the connector's own pod", async () => {
  await eventually(() => condition("IoTHubReachable")).toBe("True");

  const { metadata, spec, status } = await node();
  expect(isReady({ status })).toBe(true);
  expect(metadata.labels).toMatchObject({ type: "virtual-kubelet", "kubernetes.io/os": "linux" });
  expect(metadata.labels).not.toHaveProperty(["kubernetes.io/arch"]);
  expect(spec.providerID).toBeUndefined();
  expect(status).toMatchObject({
    allocatable: { pods: "110" },
    nodeInfo: { kubeletVersion: expect.stringMatching(/^v1\.34\.\d+-vk/) },
  });
  await eventually(async () => (await node()).spec.taints).toEqual([
    { key: TOLERATION.key, value: "iotedge", effect: "NoSchedule" },
  ]);
  const lease = () => cluster.get(`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${NODE}`);
  const first = await lease();
  expect(first).toMatchObject({
    metadata: { ownerReferences: [{ uid: metadata.uid }] },
    spec: { leaseDurationSeconds: 40 },
  });
  await eventually(async () => (await lease()).spec.renewTime > first.spec.renewTime).toBe(true);
});

test("the example becomes a deployment, is Ready only as devices report, follows its ConfigMap, and takes the deployment with it", async () => {
  const status = async () => (await podsOf("thermostat"))[0]?.status;
  const device = { id: "roof", tags: { building: "b43" }, logs: { thermostat: "19°\n20°\n21°\n" } };
  await cluster.kubectl("apply", "-f", EXAMPLE);
  await eventually(status).toMatchObject({ phase: "Pending", reason: "NoDevices" });
  const [first] = deploymentsOf("thermostat");
  expect(first).toMatchObject({ targetCondition: "tags.building='b43'", priority: 15, labels: { app: "thermostat" } });
  expect(first.content.modulesContent.thermostat).toEqual({ "properties.desired": { SendInterval: 30 } });

  for (const [state, reason] of [
    ["silent", "AwaitingReports"],
    ["failing", "DevicesFailing"],
  ]) {
    hub.setDevice({ ...device, state });
    await eventually(status).toMatchObject({ phase: "Running", reason, containerStatuses: [{ ready: false }] });
    expect(isReady({ status: await status() })).toBe(false);
  }
  hub.setDevice(device);
  await cluster.kubectl("rollout", "status", "deployment/thermostat", "--timeout=60s");
  expect(await cluster.kubectl("get", "pods")).toMatch(/thermostat-\S+ +1\/1 +Running/);
  expect(await cluster.kubectl("logs", "deployment/thermostat", "--tail=2")).toBe("20°\n21°\n");
  await expect(cluster.kubectl("logs", "deployment/thermostat", "--previous")).rejects.toThrow("no log of a previous");
  await expect(cluster.kubectl("exec", "deployment/thermostat", "--", "true")).rejects.toThrow("does not support exec");

  const mark = hub.calls.length;
  await cluster.kubectl("patch", "configmap/thermostat", "-p", '{"data":{"restartPolicy":"never"}}');
  await eventually(() => writesSince(mark).map(({ method }) => method)).toEqual(["PUT", "DELETE"]);
  expect(deploymentsOf("thermostat").map((each) => moduleOf(each, "thermostat").restartPolicy)).toEqual(["never"]);

  await cluster.kubectl("delete", "-f", EXAMPLE, "--cascade=foreground");
  expect([await podsOf("thermostat"), hub.deployments()]).toEqual([[], []]);
});

test("a pod with the old toleration stays Pending until its file is migrated", async () => {
  const old = readFileSync(EXAMPLE, "utf8").replace(
    /- key: virtual-kubelet.*/s,
    "- key: azure.com/iotedge\n          effect: NoSchedule\n",
  );
  const file = cluster.write("old.yaml", old);
  const listed = async () =>
    (await daytwo(["migrate-tolerations", "--cluster", "-o", "json"], { env: cluster.env })).json().workloads;
  await cluster.kubectl("apply", "-f", file);
  await eventually(async () => (await podsOf("thermostat"))[0]?.status).toMatchObject({
    phase: "Pending",
    conditions: [{ reason: "Unschedulable", message: expect.stringContaining("untolerated taint") }],
  });
  expect(hub.deployments()).toEqual([]);
  expect(await listed()).toMatchObject([{ kind: "Deployment", namespace: "default", name: "thermostat" }]);

  expect(await daytwo(["migrate-tolerations", file, "--write"])).toMatchObject({ code: 0 });
  await cluster.kubectl("apply", "-f", file);

  await cluster.kubectl("rollout", "status", "deployment/thermostat", "--timeout=60s");
  expect(hub.appliedTo("roof")).toBe(hub.deployments()[0].id);
  await eventually(listed).toEqual([]);
  await cluster.kubectl("delete", "-f", file, "--cascade=foreground");
});

test("a DaemonSet's pod stays Pending and never reaches the hub, however it is annotated", async () => {
  const mark = hub.calls.length;
  const set = daemonSet("agent", { tolerations: [{ operator: "Exists" }] });
  set.metadata.namespace = "default";
  set.spec.template.metadata.annotations = edgePod("roof").metadata.annotations;
  await cluster.apply(set);

  await eventually(() => podsOf("agent")).toMatchObject([
    { spec: { nodeName: NODE }, status: { phase: "Pending", reason: "DaemonSetNotSupported" } },
  ]);

  await cluster.kubectl("delete", "daemonset/agent", "--cascade=foreground");
  expect([await podsOf("agent"), writesSince(mark)]).toEqual([[], []]);
});

test("a pod waits for its Secret, whose value reaches the module and nothing else", async () => {
  const env = [{ name: "PASSWORD", valueFrom: { secretKeyRef: { name: "login", key: "password" } } }];
  await cluster.send("POST", PODS, edgePod("guarded", { containers: [{ name: "sensor", image: "sensor", env }] }));
  await eventually(async () => (await pod("guarded")).status).toMatchObject({
    phase: "Pending",
    reason: "CreateContainerConfigError",
  });

  await cluster.kubectl("create", "secret", "generic", "login", `--from-literal=password=${PASSWORD}`);

  await eventually(() => moduleOf(deploymentsOf("guarded")[0], "sensor")?.env).toEqual({
    PASSWORD: { value: PASSWORD },
  });
  const told = await cluster.kubectl("describe", "pod/guarded");
  expect(told).toMatch(/ProviderCreateFailed.*the key password of the Secret login/);
  expect(told + JSON.stringify(await pod("guarded"))).not.toContain(PASSWORD);
});

test("a connector that is killed, until its node is unreachable, loses and duplicates nothing", async () => {
  const brief = {
    key: "node.kubernetes.io/unreachable",
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 0,
  };
  const [kept] = await Promise.all([
    running("kept"),
    running("deleted"),
    running("forced"),
    running("hasty", { tolerations: [TOLERATION, brief] }),
  ]);
  // While every node is away, Kubernetes evicts nothing.
  const other = { metadata: { name: "other" }, spec: { unschedulable: true } };
  await cluster.send("POST", "/api/v1/nodes", other);
  const beat = setInterval(() => {
    const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: new Date().toISOString() }];
    void cluster.send("PATCH", "/api/v1/nodes/other/status", { status: { conditions } });
  }, 500);
  const [before] = deploymentsOf("kept");
  await connector.stopAll();
  const mark = hub.calls.length;

  await cluster.send("DELETE", `${PODS}/deleted`);
  await cluster.send("DELETE", `${PODS}/forced?gracePeriodSeconds=0`);
  await cluster.send("POST", PODS, edgePod("late", { nodeName: NODE }));
  // The pod that asked for it is evicted, so Kubernetes has got as far as evicting.
  await eventually(async () => (await pod("hasty")).metadata.deletionTimestamp).toBeDefined();
  clearInterval(beat);
  await cluster.send("DELETE", "/api/v1/nodes/other");
  expect((await pod("kept")).spec.tolerations.filter(({ effect }) => effect === "NoExecute")).toEqual([
    { key: "node.kubernetes.io/not-ready", operator: "Exists", effect: "NoExecute" },
    { key: "node.kubernetes.io/unreachable", operator: "Exists", effect: "NoExecute" },
  ]);
  await connector.startAll();

  await eventually(() =>
    hub
      .deployments()
      .map(({ labels }) => labels["daytwo-pod"])
      .sort(),
  ).toEqual(["guarded", "kept", "late"]);
  await eventually(async () => (await cluster.get(PODS)).items.map(({ metadata }) => metadata.name)).toEqual([
    "guarded",
    "kept",
    "late",
  ]);
  await eventually(async () => isReady(await pod("kept")) && isReady(await node())).toBe(true);
  expect((await pod("kept")).metadata.uid).toBe(kept.metadata.uid);
  expect(deploymentsOf("kept")).toMatchObject([{ id: before.id, etag: before.etag }]);
  expect(
    writesSince(mark)
      .map(({ method }) => method)
      .sort(),
  ).toEqual(["DELETE", "DELETE", "DELETE", "PUT"]);
});

test("a Node that is deleted comes back Ready and tainted, and one that is edited is set right", async () => {
  const { uid } = (await node()).metadata;
  const mark = hub.calls.length;

  await cluster.send("DELETE", `/api/v1/nodes/${NODE}`);

  await eventually(async () => (await node()).metadata.uid ?? uid).not.toBe(uid);
  const back = await node();
  expect([isReady(back), back.spec.taints[0].key, back.status.capacity.pods]).toEqual([true, TOLERATION.key, "110"]);
  const lease = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${NODE}`;
  await eventually(async () => (await cluster.get(lease)).metadata.ownerReferences?.[0].uid).toBe(back.metadata.uid);

  const theirs = { key: "maintenance", effect: "PreferNoSchedule" };
  const taints = [theirs, { key: "azure.com/iotedge", effect: "NoSchedule" }];
  await cluster.send("PATCH", `/api/v1/nodes/${NODE}`, {
    metadata: { labels: { type: null, team: "edge" } },
    spec: { taints },
  });
  await eventually(async () => (await node()).spec.taints.map(({ key }) => key)).toEqual([
    "maintenance",
    TOLERATION.key,
  ]);
  expect((await node()).metadata.labels).toMatchObject({ type: "virtual-kubelet", team: "edge" });
  expect([isReady(await pod("kept")), writesSince(mark)]).toEqual([true, []]);
});

test("what happens while the watch is down is made up for", async () => {
  const mark = hub.calls.length;
  line.isDown = true;
  line.cut();

  await cluster.send("DELETE", `${PODS}/late?gracePeriodSeconds=0`);
  await cluster.send("POST", PODS, edgePod("late", { annotations: { priority: "20" } }));
  await cluster.kubectl("annotate", "pod/kept", "priority=30", "--overwrite");
  await eventually(connector.log).toContain("Cannot watch the node's pods");
  expect(writesSince(mark)).toEqual([]);
  line.isDown = false;

  await eventually(() => ["kept", "late"].map((name) => deploymentsOf(name).map(({ priority }) => priority))).toEqual([
    [30],
    [20],
  ]);
  expect(
    writesSince(mark)
      .map(({ method }) => method)
      .sort(),
  ).toEqual(["DELETE", "PUT", "PUT"]);
});

test("through an outage of the hub, and a restart during it, pods stay as they are and the rest waits", async () => {
  const mark = hub.calls.length;
  hub.setOutage("reset");
  await eventually(() => condition("IoTHubReachable")).toBe("False");

  await cluster.send("DELETE", `${PODS}/late`);
  await cluster.send("POST", PODS, edgePod("once", { restartPolicy: "Never" }));
  await eventually(async () => (await pod("once")).status.reason).toBe("WaitingForHub");
  await connector.running.edgeprovider.stop();
  await eventually(() => condition("ProviderReachable")).toBe("False");
  await connector.start("edgeprovider");
  hub.setOutage("unavailable");
  await eventually(() => condition("ProviderReachable")).toBe("True");
  await setTimeout(3000);

  expect([isReady(await node()), isReady(await pod("kept"))]).toEqual([true, true]);
  expect([(await pod("once")).status.phase, (await pod("late")).kind]).toEqual(["Pending", "Pod"]);
  hub.setOutage(undefined);
  await eventually(async () => (await pod("late")).code).toBe(404);
  await eventually(() => deploymentsOf("once")).toHaveLength(1);
  expect(deploymentsOf("late")).toEqual([]);
  expect(
    writesSince(mark)
      .map(({ method }) => method)
      .sort(),
  ).toEqual(["DELETE", "PUT"]);
});

test("the service account can touch only its own node and that node's pods", async () => {
  const as = (...args) => cluster.kubectl(...args, `--as=${connector.user}`);
  await cluster.send("POST", PODS, edgePod("elsewhere", { nodeName: "real" }));
  await cluster.send("POST", "/api/v1/nodes", { metadata: { name: "real" } });

  await expect(as("delete", "pod/elsewhere", "--wait=false")).rejects.toThrow("only the pods of its own node");
  await expect(as("set", "image", "pod/elsewhere", "sensor=other")).rejects.toThrow("only the pods of its own node");
  for (const args of [
    ["label", "node/real", "a=b"],
    ["get", "secrets"],
    ["delete", `node/${NODE}`],
    ["run", "x", "--image=x"],
  ]) {
    await expect(as(...args)).rejects.toThrow("forbidden");
  }
  await cluster.send("DELETE", `${PODS}/elsewhere?gracePeriodSeconds=0`);
});

test("a second installation that forgets to name its own node is refused", async () => {
  const env = { ...cluster.env, VKUBELET_OWNER: "edge/hub1", WEB_ENDPOINT_URL: "http://127.0.0.1:1" };
  const second = cluster.launch(["virtual-kubelet", "--provider=web", `--nodename=${NODE}`], {
    ...env,
    KUBELET_ADDRESS: "127.0.0.1",
    KUBELET_PORT: "0",
  });
  expect([(await second.ended)[0], second.log]).toEqual([3, expect.stringContaining("belongs to edge/hub0")]);
});

test("an upgrade to one container, one namespace and no taint keeps the deployments", async () => {
  expect(await connector.stopAll("SIGTERM")).toEqual([
    [0, null],
    [0, null],
  ]);
  const mark = hub.calls.length;

  connector = await install({ taint: { enabled: false }, env: { provider: "iotedge", monitoredNamespace: "default" } });

  expect(Object.keys(connector.running)).toEqual(["virtualkubelet"]);
  await eventually(async () => (await node()).spec.taints.map(({ key }) => key)).toEqual(["maintenance"]);
  await running("bare", { tolerations: [] });
  await cluster.send("POST", PODS, { metadata: { name: "plain" }, spec: edgePod("plain", { tolerations: [] }).spec });
  await eventually(async () => (await pod("plain")).status).toMatchObject({
    phase: "Pending",
    reason: "NotEdgeDeployment",
  });
  expect(writesSince(mark)).toMatchObject([{ method: "PUT" }]);
  const own = (await cluster.get("/api/v1/namespaces/edge/pods")).items;
  expect(own.map(({ spec }) => spec.nodeName)).toEqual([undefined]);
});
