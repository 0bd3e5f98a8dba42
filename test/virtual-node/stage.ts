import { setMaxListeners } from "node:events";
import { globalAgent } from "node:http";
import { setImmediate } from "node:timers/promises";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { KubeError } from "../../src/kube/client.ts";
import { systemClock } from "../../src/model/clock.ts";
import { startIotHub } from "../../src/sandbox/iot-hub/hub.ts";
import { EdgeProvider } from "../../src/virtual-node/iotedge/provider.ts";
import { edgeSettingsOf } from "../../src/virtual-node/iotedge/settings.ts";
import { edgePod } from "../support/connector.ts";

export const MINUTE = 60_000;

/** It runs until the test ends, or `stop`. Its log's lines are in `lines`. */
export function runtimeOf(kube, { clock = systemClock, resyncMs = MINUTE } = {}) {
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const lines = [];
  const stop = () => stopper.abort();
  onTestFinished(stop);
  const log = pino({ level: "debug" }, { write: (line) => lines.push(JSON.parse(line).msg) });
  return { kube, clock, log, signal: stopper.signal, resyncMs, stop, lines };
}

/** A pod as a kubelet hands it over. */
export function podOf(name, { uid = `uid-${name.replaceAll(".", "")}`, namespace = "shop", ...fields } = {}) {
  const pod = edgePod(name, fields);
  return { ...pod, metadata: { ...pod.metadata, namespace, uid } };
}

/** Only what a provider asks of Kubernetes: objects by their paths. */
export function kubeWith(objects = {}, uid = "cluster-1") {
  const get = async (path) => {
    const found = path.endsWith("/kube-system") ? { metadata: { uid } } : objects[path.split("/").slice(-2).join("/")];
    if (found instanceof Error) throw found;
    return found ?? Promise.reject(new KubeError(`No ${path}`, "not-found", 404));
  };
  return { get };
}

/** Time stands still while a call to the hub is under way, and else jumps to the next sleeper. */
function jumpingClock(isBusy) {
  let now = Date.parse("2027-01-01T00:00:00Z");
  const sleepers = new Set();
  const sleep = (ms, signal) =>
    new Promise((wake, fail) => (signal?.aborted ? fail(signal.reason) : sleepers.add({ at: now + ms, wake })));
  async function pass(ms, isDone = () => false) {
    for (const end = now + ms; ; ) {
      do await setImmediate();
      while (isBusy());
      const [next] = [...sleepers].sort((a, b) => a.at - b.at);
      if (isDone()) return;
      now = Math.min(end, next?.at ?? end);
      if (!next || next.at > end) return;
      sleepers.delete(next);
      next.wake();
    }
  }
  return { now: () => now, sleep, pass };
}

/** The IoT Edge provider with its default settings, and a hub of one unit. */
export async function edgeStage({ objects = {}, env = {}, ...options } = {}) {
  const clock = jumpingClock(() =>
    Object.keys(globalAgent.sockets).some((name) => name.includes(new URL(hub.url).host)),
  );
  const hub = await startIotHub({ clock, ...options });
  onTestFinished(hub.close);

  /** Lets time pass until the promise settles. */
  async function during(promise) {
    let isSettled = false;
    const settle = () => (isSettled = true);
    promise.then(settle, settle);
    await clock.pass(10 * MINUTE, () => isSettled);
    return promise;
  }

  function start(cluster = "cluster-1") {
    const runtime = runtimeOf(kubeWith(objects, cluster), { clock });
    const variables = { HUB_CONNECTION_STRING: hub.connectionString, HUB_ENDPOINT_URL: hub.url, ...env };
    const provider = new EdgeProvider(runtime, edgeSettingsOf(variables));
    const call = (method) => (argument) => during(provider[method](argument));
    return {
      ...runtime,
      provider,
      create: call("createPod"),
      update: call("updatePod"),
      delete: call("deletePod"),
      pods: call("getPods"),
      logs: call("getContainerLogs"),
      status: ({ metadata }) => call("getPodStatus")(metadata),
      hubCondition: async () =>
        (await provider.describeNode()).conditions.find(({ type }) => type === "IoTHubReachable"),
    };
  }
  const writes = () =>
    hub.calls.filter(({ method, status }) => /PUT|DELETE/.test(method) && status > 0 && status < 300);
  return {
    hub,
    objects,
    start,
    during,
    pass: clock.pass,
    writes: () => writes().map(({ method }) => method),
    edge: start(),
  };
}
