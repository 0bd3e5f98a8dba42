import { expect, test } from "vitest";
import { checkedContent } from "../../src/sandbox/iot-hub/manifest.ts";
import { wishOf } from "../../src/virtual-node/iotedge/wish.ts";
import { sourcesIn } from "../../src/virtual-node/sources.ts";
import { kubeWith, podOf } from "./stage.ts";

// A pod and its ConfigMaps as a deployment. The sandbox's hub judges each one's shape.

async function wish(pod, maps = {}, secrets = {}) {
  const objects = Object.fromEntries([
    ...Object.entries(maps).map(([name, data]) => [`configmaps/${name}`, { data }]),
    ...Object.entries(secrets).map(([name, config]) => [
      `secrets/${name}`,
      { data: { ".dockerconfigjson": btoa(JSON.stringify(config)) } },
    ]),
  ]);
  const { draft, notes } = await wishOf(pod, { read: sourcesIn(kubeWith(objects)), cluster: "c", runtimeTag: "1.6" });
  const twins = checkedContent(JSON.parse(JSON.stringify(draft.content))).modulesContent;
  const desired = (name) => twins[name]?.["properties.desired"];
  return { ...draft, notes, desired, agent: desired("$edgeAgent"), module: desired("$edgeAgent").modules.sensor };
}
const withContainer = (fields, spec = {}) =>
  podOf("gate", { containers: [{ name: "sensor", image: "sensor:1", ...fields }], ...spec });
const optionsOf = ({ settings: { image: _, ...pieces } }) => JSON.parse(Object.values(pieces).join(""));

test("a pod alone gets the defaults", async () => {
  const { agent, module, desired, notes, labels, id } = await wish(podOf("gate"));
  expect(module).toEqual({
    ...{ type: "docker", version: "1.0", status: "running", restartPolicy: "always" },
    settings: { image: "registry.invalid/sensor:1", createOptions: "{}" },
  });
  expect(agent.systemModules.edgeHub.settings.image).toBe("mcr.microsoft.com/azureiotedge-hub:1.6");
  expect(desired("$edgeHub")).toEqual({
    schemaVersion: "1.0",
    routes: { route: "FROM /* INTO $upstream" },
    storeAndForwardConfiguration: { timeToLiveSecs: 7200 },
  });
  expect([desired("sensor"), notes]).toEqual([undefined, []]);
  // Deployments outlive releases, which have to go on finding them, and to work out the same id.
  expect(labels).toEqual({
    app_kubernetes_io_name: "gate",
    ...{ "daytwo-format": "1", "daytwo-cluster": "c", "daytwo-namespace": "shop", "daytwo-pod": "gate" },
    ...{ "daytwo-uid": "uid-gate", "daytwo-id": id, "daytwo-sources": "000" },
  });
  expect(id).toMatchInlineSnapshot(`"shop-gate-845388547eaf1143"`);
});

test("the three ConfigMaps are found by name", async () => {
  const login = { address: "registry.invalid", username: "u", password: "p" };
  const { agent, module, desired } = await wish(podOf("gate"), {
    sensor: {
      status: "stopped",
      restartPolicy: "on-unhealthy",
      version: "2",
      createOptions: '{ "Hostname": "h" }',
      desiredProperties: '{"a": 1}',
    },
    edgehub: {
      desiredProperties: JSON.stringify({
        routes: { alarms: { route: "FROM /a INTO $upstream", priority: 0 } },
        storeAndForwardConfiguration: { timeToLiveSecs: 60 },
      }),
    },
    edgeagent: {
      desiredProperties: JSON.stringify({
        runtime: { settings: { registryCredentials: { own: login } } },
        systemModules: {
          edgeHub: { env: { OptimizeForPerformance: { value: false } } },
          edgeAgent: { settings: { image: "agent:9" } },
        },
      }),
    },
  });
  expect(module).toMatchObject({
    status: "stopped",
    restartPolicy: "on-unhealthy",
    version: "2",
    settings: { createOptions: '{"Hostname":"h"}' },
  });
  expect(desired("sensor")).toEqual({ a: 1 });
  expect(desired("$edgeHub")).toMatchObject({
    schemaVersion: "1.1",
    routes: { alarms: { priority: 0 } },
    storeAndForwardConfiguration: { timeToLiveSecs: 60 },
  });
  expect(agent).toMatchObject({
    runtime: { settings: { registryCredentials: { own: login } } },
    systemModules: {
      edgeHub: { env: { OptimizeForPerformance: { value: "false" } } },
      edgeAgent: { settings: { image: "agent:9" } },
    },
  });
});

test("spacing, comments, a BOM, CRLF, letter case and the order of keys make no new deployment", async () => {
  const clean = await wish(podOf("gate"), {
    sensor: { restartPolicy: "never", desiredProperties: '{"a":1,"b":2}' },
    edgehub: { desiredProperties: '{"routes":{"r":"FROM /* INTO $upstream"}}' },
  });
  const pod = podOf("gate");
  pod.metadata.annotations = { isedgedeployment: "True", TargetCondition: " tags.site='gate'\n", priority: "10 " };
  const typed = await wish(pod, {
    sensor: {
      RestartPolicy: "Never\n",
      desiredProperties: '\uFEFF{\r\n "b": 2,\r\n "a": 1, // a comment\r\n}\r\n',
      createOptions: "",
    },
    edgehub: { desiredProperties: '{"Routes":{"r":"FROM /* INTO $upstream"}, "storeAndForwardConfiguration": null}' },
  });
  expect([typed.id, typed.targetCondition, typed.priority]).toEqual([clean.id, clean.targetCondition, 10]);
});

test("long createOptions are cut into pieces that join up again", async () => {
  const options = { Labels: { note: "😀é\n".repeat(200) } };
  const { module } = await wish(podOf("gate"), { sensor: { createOptions: JSON.stringify(options) } });
  expect(Object.keys(module.settings).slice(1, 4)).toEqual(["createOptions", "createOptions01", "createOptions02"]);
  expect(optionsOf(module)).toEqual(options);
});

test("a container's variables, command and restart policy reach the module, but no link to a Service does", async () => {
  const variables = {
    ...{ UNIT: "C", "log.level": "debug", DB_SERVICE_HOST: "db.local", DB_PORT: "5432" },
    ...{ MY_PORTAL_SERVICE_HOST: "10.0.0.1", MY_PORTAL_SERVICE_PORT_HTTP: "80", MY_PORTAL_PORT: "tcp://10.0.0.1:80" },
    MY_PORTAL_PORT_80_TCP_ADDR: "10.0.0.1",
  };
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const { module } = await wish(withContainer({ env, command: ["run"], args: ["-v"] }, { restartPolicy: "OnFailure" }));
  expect(Object.keys(module.env)).toEqual(["UNIT", "DB_SERVICE_HOST", "DB_PORT"]);
  expect([module.restartPolicy, optionsOf(module)]).toEqual([
    "on-failure",
    { Entrypoint: ["run"], Cmd: ["-v"], Env: ["log.level=debug"] },
  ]);
});

test("pull Secrets become credentials for the pod's own registries, and what is left out is named", async () => {
  const imagePullSecrets = [{ name: "pull.prod" }, { name: "gone" }];
  const auths = {
    "https://registry.invalid/v1/": { auth: btoa("user:pass:word") },
    "other.invalid": { auth: btoa("not:needed") },
  };
  const volumes = [{ name: "kube-api-access-x" }, { name: "data" }];
  const pod = withContainer(
    { image: "registry.invalid/sensor", ports: [{ containerPort: 80 }], resources: {} },
    { imagePullSecrets, volumes, annotations: { priority: "high" } },
  );
  const { agent, notes, priority } = await wish(pod, {}, { "pull.prod": { auths } });
  expect(Object.values(agent.runtime.settings.registryCredentials)).toEqual([
    { address: "registry.invalid", username: "user", password: "pass:word" },
  ]);
  expect([priority, notes.join(" ")]).toEqual([
    10,
    expect.stringMatching(/counts as 10.*gone does not exist.*volumes, ports;/),
  ]);
});

test.each([
  ["me/x", "https://index.docker.io/v1/", "docker.io"],
  ["index.docker.io/me/x", "docker.io", "index.docker.io"],
  ["my.registry.invalid/x", "My.Registry.invalid", "my.registry.invalid"],
  ["my.registry.invalid/x", "*.registry.invalid", "my.registry.invalid"],
  ["a.my.registry.invalid/x", "*.registry.invalid", undefined],
  ["registry.invalid:5000/x", "registry.invalid", undefined],
  ["me/x", "system.invalid", "system.invalid"],
])("the image %s and a login for %s give one for %s", async (image, key, address) => {
  const edgeagent = {
    desiredProperties: '{"systemModules": {"edgeHub": {"settings": {"image": "system.invalid/hub"}}}}',
  };
  const pod = withContainer({ image }, { imagePullSecrets: [{ name: "pull" }] });
  const { agent, notes } = await wish(
    pod,
    { edgeagent },
    { pull: { auths: { [key]: { username: "u", password: "p" } } } },
  );
  expect([agent.runtime.settings.registryCredentials["pull-0"]?.address, notes.length]).toEqual([
    address,
    address ? 0 : 1,
  ]);
});

test("an id fits the hub whatever the name, and differs by namespace, uid and content", async () => {
  const pods = [
    podOf("gate"),
    podOf("gate", { namespace: "lab" }),
    podOf("gate", { uid: "2" }),
    withContainer({}),
    podOf("a.b".repeat(84)),
  ];
  const ids = await Promise.all(pods.map(async (pod) => (await wish(pod)).id));
  expect(new Set(ids).size).toBe(pods.length);
  for (const id of ids) expect(id).toMatch(/^[a-z0-9_-]{1,128}$/);
});

const many = Array.from({ length: 51 }, (_, index) => ({ name: `c${index}`, image: "i" }));
test.each(
  [
    [{ annotations: { targetCondition: " " } }, {}, "no annotation targetCondition"],
    [{ annotations: { priority: undefined } }, {}, "no annotation priority"],
    [{ annotations: { priority: "-1" } }, {}, "from 0 to"],
    [{ containers: many }, {}, "at most 50 modules"],
    [
      {},
      { sensor: { status: "on" } },
      'ConfigMap shop/sensor, status is not valid (Invalid option: expected one of "running"|"stopped")',
    ],
    [{}, { sensor: { createOptions: "[]" } }, "createOptions is not valid"],
    [{}, { sensor: { createOptions: JSON.stringify({ a: "x".repeat(60_000) }) } }, "limit of 51200"],
    [{}, { sensor: { desiredProperties: `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}` } }, "nested deeper"],
    [{}, { edgehub: { desiredProperties: '{"routes": ["a"]}' } }, "desiredProperties.routes is not valid"],
    [
      {},
      { edgeagent: { desiredProperties: '{\n"password": "hunter22" "x"}' } },
      "desiredProperties is not JSON; see its line 2",
    ],
    [{}, { edgeagent: { desiredProperties: '{"password": hunter22}' } }, "desiredProperties is not JSON"],
  ].map(([fields, maps, words]) => [words, fields, maps]),
)("a pod is refused with: %s", async (words, fields, maps) => {
  const error = await wish(podOf("gate", fields), maps).catch((thrown) => thrown);
  expect(error).toMatchObject({ trouble: "rejected", message: expect.stringContaining(words) });
  expect(error.message).not.toContain("hunter22");
});
