import { createHmac } from "node:crypto";
import { onTestFinished } from "vitest";
import { startIotHub } from "../../src/sandbox/iot-hub/hub.ts";

export const START = Date.parse("2026-03-01T12:00:00Z");

export function tokenFor(connectionString, expiry, changes = {}) {
  const [, host, policy, key] = /^HostName=(.+);SharedAccessKeyName=(.+);SharedAccessKey=(.+)$/.exec(connectionString);
  const { sr, skn, secret } = { sr: host, skn: policy, secret: key, ...changes };
  const sig = createHmac("sha256", Buffer.from(secret, "base64")).update(`${sr}\n${expiry}`).digest("base64");
  return `SharedAccessSignature ${new URLSearchParams({ sr, sig, se: expiry, skn })}`;
}

export const edgeModule = (changes = {}) => ({
  type: "docker",
  status: "running",
  restartPolicy: "always",
  settings: { image: "example.test/sensor:1" },
  ...changes,
});

export function content({ agent = {}, edgeHub = {}, twins = {} } = {}) {
  const all = {
    $edgeAgent: {
      schemaVersion: "1.1",
      runtime: { type: "docker", settings: {} },
      systemModules: { edgeAgent: { type: "docker", settings: { image: "agent" } }, edgeHub: edgeModule() },
      modules: { sensor: edgeModule() },
      ...agent,
    },
    $edgeHub: { schemaVersion: "1.1", routes: { up: "FROM /* INTO $upstream" }, ...edgeHub },
    ...twins,
  };
  const entries = Object.entries(all).map(([name, desired]) => [name, { "properties.desired": desired }]);
  return { modulesContent: Object.fromEntries(entries) };
}

/** A hub on a clock that only `pass` moves, and the calls to it. */
export async function openHub(options = {}) {
  let now = START;
  const hub = await startIotHub({ clock: { now: () => now }, units: 10, ...options });
  onTestFinished(hub.close);

  async function call(method, path, body = undefined, headers = {}) {
    const response = await fetch(`${hub.url}${path}${path.includes("?") ? "&" : "?"}api-version=2021-04-12`, {
      method,
      body: JSON.stringify(body),
      headers: {
        authorization: tokenFor(hub.connectionString, Math.floor(now / 1000) + 60),
        "content-type": "application/json",
        ...headers,
      },
    });
    const json = response.status === 204 ? undefined : await response.json();
    const code = response.headers.get("iothub-errorcode");
    return {
      status: response.status,
      headers: response.headers,
      json,
      outcome: code ? `${response.status} ${code}` : "ok",
    };
  }

  return {
    hub,
    call,
    pass(ms) {
      now += ms;
    },
    put(id, fields = {}, headers = {}) {
      const body = { id, targetCondition: "tags.site='a'", priority: 10, content: content(), ...fields };
      return call("PUT", `/configurations/${encodeURIComponent(id)}`, body, headers);
    },
    counts: (id) => hub.deployments().find((each) => each.id === id).systemMetrics.results,
    logs: (device, id, filter = {}) =>
      call("POST", `/twins/${device}/modules/%24edgeAgent/methods`, {
        methodName: "GetModuleLogs",
        payload: { schemaVersion: "1.0", items: [{ id, filter }], encoding: "none", contentType: "text" },
      }),
  };
}
