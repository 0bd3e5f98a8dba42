import { EventEmitter, once } from "node:events";
import { bodyOf } from "../../../src/sandbox/kubernetes/api.ts";
import { ApiClient } from "../../../src/sandbox/kubernetes/real/client.ts";
import { startControlPlane } from "../../../src/sandbox/kubernetes/real/control-plane.ts";
import { FIXTURES, KINDS, NAMESPACES } from "../manifests.ts";

const WATCHED = ["Node", "Pod", "Job", "PodDisruptionBudget", "PersistentVolume", "PersistentVolumeClaim"];
/** Far longer than anything takes, even on a busy machine. Running out of it is an error, never an outcome. */
const PATIENCE_MS = 90_000;
const HEARTBEAT_MS = 15_000;

export function pathOf(kind, { namespace, name } = {}) {
  const [version, plural] = KINDS[kind];
  const scope = namespace ? `/namespaces/${namespace}` : "";
  return `/${version === "v1" ? "api" : "apis"}/${version}${scope}/${plural}${name ? `/${name}` : ""}`;
}

/** A real control plane, and a watched copy of it that shows each write by the time the write returns. */
export class Cluster extends EventEmitter {
  #known = Object.fromEntries(WATCHED.map((kind) => [kind, new Map()]));
  #versions = {};
  #heartbeat;

  static async start() {
    const cluster = new Cluster().setMaxListeners(0);
    cluster.plane = await startControlPlane({
      // These only save time.
      flags: {
        "kube-apiserver": ["--enable-priority-and-fairness=false"],
        "kube-controller-manager": [
          "--controllers=*,-ttl-controller,-persistentvolume-attach-detach-controller",
          "--pvclaimbinder-sync-period=1s",
        ],
      },
    });
    cluster.access = { url: cluster.plane.url, ca: cluster.plane.ca, token: cluster.plane.adminToken };
    cluster.client = new ApiClient(cluster.access);
    await cluster.#prepare();
    return cluster;
  }

  async #prepare() {
    for (const kind of WATCHED) {
      await this.client.follow(pathOf(kind), this.#known[kind], (object, isDeleted) => {
        this.#versions[kind] = Number(object.metadata.resourceVersion);
        this.emit(kind, object, isDeleted);
        this.emit("change");
      });
    }
    for (const object of FIXTURES) await this.create(object);
    // No pod is admitted before its namespace has this account. The controller may get there first.
    for (const namespace of NAMESPACES) {
      await this.send("POST", pathOf("ServiceAccount", { namespace }), { metadata: { name: "default" } });
    }
    this.#heartbeat = setInterval(() => {
      for (const { metadata } of this.all("Node")) {
        this.send("PATCH", `${pathOf("Node", metadata)}/status`, { status: { conditions: alive() } }).catch(() => {});
      }
    }, HEARTBEAT_MS);
  }

  async close() {
    clearInterval(this.#heartbeat);
    this.client.close();
    await this.plane.close();
  }

  send = (method, path, body = undefined) => this.client.send({ method, path, body });
  all = (kind) => [...this.#known[kind].values()];
  current = (kind, { metadata }) => this.#known[kind].get(metadata.uid);
  named = (kind, name) => this.all(kind).find(({ metadata }) => metadata.name === name);
  /** The pods of the case, without the scheduler's probes. */
  pods = () => this.all("Pod").filter(({ metadata }) => NAMESPACES.includes(metadata.namespace));

  async list(kind) {
    const { items } = bodyOf(await this.send("GET", pathOf(kind)));
    return items.map(({ metadata: { managedFields: _, ...metadata }, ...rest }) => ({
      apiVersion: KINDS[kind][0],
      kind,
      metadata,
      ...rest,
    }));
  }

  async create(object) {
    const { kind, metadata } = object;
    const body = kind === "Node" ? { ...object, status: { ...object.status, conditions: alive() } } : object;
    return this.#seen(kind, bodyOf(await this.send("POST", pathOf(kind, { namespace: metadata.namespace }), body)));
  }

  /** A merge patch. It does nothing if the object has gone. */
  async patch(kind, { metadata }, patch) {
    const path = pathOf(kind, metadata) + (patch.status ? "/status" : "");
    const reply = await this.send("PATCH", path, { ...patch, metadata: { uid: metadata.uid, ...patch.metadata } });
    const hasGone = reply.status === 404 || /\buid\b/i.test(reply.body.message ?? "");
    if (!hasGone) await this.#seen(kind, bodyOf(reply));
  }

  /** Deletes at once, unless the object has gone or no longer meets the preconditions. */
  async remove(kind, { metadata }, preconditions = { uid: metadata.uid }) {
    const reply = await this.send("DELETE", pathOf(kind, metadata), { gracePeriodSeconds: 0, preconditions });
    if (reply.status === 409) return;
    if (reply.status !== 404) bodyOf(reply);
    if (!WATCHED.includes(kind)) return;
    await this.until(`${metadata.name} to go`, () => {
      const left = this.current(kind, { metadata });
      return !left || left.metadata.deletionGracePeriodSeconds === 0;
    });
  }

  async #seen(kind, object) {
    const version = Number(object.metadata.resourceVersion);
    if (WATCHED.includes(kind)) await this.until("the watch to catch up", () => this.#versions[kind] >= version);
    return object;
  }

  /** Whether the condition came to hold in that time. */
  async within(milliseconds, condition) {
    if (condition()) return true;
    const signal = AbortSignal.timeout(milliseconds);
    while (!condition() && !signal.aborted) await once(this, "change", { signal }).catch(() => {});
    return Boolean(condition());
  }

  async until(what, condition) {
    if (await this.within(PATIENCE_MS, condition)) return;
    throw new Error(`Waited in vain for ${typeof what === "function" ? what() : what}`);
  }
}

const alive = () => [{ type: "Ready", status: "True", lastHeartbeatTime: new Date().toISOString() }];
