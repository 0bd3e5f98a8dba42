import { isReady } from "../../../src/sandbox/kubernetes/objects.ts";
import { statusIn } from "../../../src/sandbox/kubernetes/steering.ts";
import { FIXTURES, KINDS, NAMESPACES, ONE_UNREADY } from "../manifests.ts";
import { Cluster, pathOf } from "./cluster.ts";
import { isOwner } from "./controllers.ts";
import { appOf, isHealthy, isMirror } from "./pods.ts";
import { copyOf, Settler } from "./settler.ts";

const UNLISTED = ["ServiceAccount", "ControllerRevision", "RuntimeClass", "EndpointSlice"];
const CLUSTER_WIDE = ["Node", "CSINode", "PersistentVolume", "ValidatingWebhookConfiguration"];
const STORAGE = ["PersistentVolume", "PersistentVolumeClaim"];
/** What controllers make, which would otherwise wait for the garbage collector. */
const OFFSPRING = { Deployment: "ReplicaSet", StatefulSet: "ControllerRevision", DaemonSet: "ControllerRevision" };
const RESTORE_ATTEMPTS = 5;

/** Sets up one case after another on a control plane, and puts a case back as it was for each play. */
export class Stage {
  #objects = [];
  #start;

  static async start() {
    const stage = new Stage();
    stage.cluster = await Cluster.start();
    stage.settler = new Settler(stage.cluster);
    return stage;
  }

  close = () => this.cluster.close();
  #ofKind = (...kinds) => this.#objects.filter(({ kind }) => kinds.includes(kind));
  #createAll = (objects) => Promise.all(objects.map((object) => this.cluster.create(object)));

  /** Creates the objects, lets the scheduler place the pods, and lists what is there then. */
  async build(objects) {
    const { cluster, settler } = this;
    await this.#clear(() => true);
    this.#objects = objects;
    await this.#bindVolumes();
    await this.#createAll(this.#ofKind("CSINode", "Service"));
    await this.addNodes(this.#ofKind("Node"), this.#ofKind("Pod").filter(isMirror));
    await settler.settle();

    // The important come first, so that little is preempted before the play begins.
    const workloads = objects.filter((object) => isOwner(object) || (object.kind === "Pod" && !isMirror(object)));
    for (const rank of [...new Set(workloads.map(rankOf))].sort((a, b) => b - a)) {
      const peers = workloads.filter((object) => rankOf(object) === rank);
      await this.#createAll(peers);
      settler.owners.push(...peers.filter(isOwner));
      await settler.settle();
    }
    await settler.quiet();
    for (const { metadata } of settler.owners.filter(({ spec }) => spec.template.metadata.annotations[ONE_UNREADY])) {
      const [pod, another] = cluster.pods().filter((each) => appOf(each) === metadata.name && isHealthy(each));
      if (!another) continue;
      const { conditions } = statusIn("Running", false, pod, new Date());
      await cluster.patch("Pod", pod, { status: { conditions } });
    }
    await this.#createAll(this.#ofKind("PodDisruptionBudget", "ValidatingWebhookConfiguration"));
    await settler.quiet();

    this.#start = { pods: cluster.pods(), jobs: cluster.all("Job"), placement: this.#placement() };
    const kinds = Object.keys(KINDS).filter((kind) => !UNLISTED.includes(kind));
    return (await Promise.all(kinds.map((kind) => cluster.list(kind)))).flat();
  }

  /** A kubelet starts its static pods before anything else can take their room. */
  async addNodes(nodes, mirrorPods) {
    const pods = await this.#createAll(mirrorPods);
    const created = await this.#createAll(nodes);
    for (const pod of pods) {
      const { name, uid } = created.find(({ metadata }) => metadata.name === pod.spec.nodeName).metadata;
      const ownerReferences = [{ apiVersion: "v1", kind: "Node", name, uid, controller: true }];
      await this.cluster.patch("Pod", pod, { metadata: { ownerReferences } });
    }
  }

  /** Puts the same pods on the same nodes, and then creates their owners, which adopt them. */
  async restore() {
    const { cluster, settler } = this;
    const { pods, jobs, placement } = this.#start;
    // A controller that hears of its owner before its pods makes others. That is rare, and shows in the placement.
    for (let attempt = 0; attempt < RESTORE_ATTEMPTS; attempt++) {
      await this.#clear((kind) => !STORAGE.includes(kind));
      const recreate = async (pod) => {
        const copy = await cluster.create(copyOf(pod));
        if (pod.spec.nodeName) await cluster.patch("Pod", copy, { status: pod.status });
      };
      await Promise.all(pods.filter((pod) => pod.spec.nodeName && !isMirror(pod)).map(recreate));
      await this.#createAll(this.#ofKind("CSINode", "Service"));
      await this.addNodes(this.#ofKind("Node"), this.#ofKind("Pod").filter(isMirror));
      await settler.settle();
      await Promise.all(pods.filter((pod) => !pod.spec.nodeName).map(recreate));
      settler.owners = this.#objects.filter(isOwner);
      await this.#createAll(settler.owners);
      await settler.settle();
      for (const { metadata, status } of jobs.filter((job) => job.status.failed)) {
        await cluster.patch("Job", cluster.named("Job", metadata.name), { status: { failed: status.failed } });
      }
      await this.#createAll(this.#ofKind("PodDisruptionBudget", "ValidatingWebhookConfiguration"));
      await settler.settle();
      if (this.#placement() === placement) return;
    }
    throw new Error(`Could not restore the placement\n${placement}\nand got\n${this.#placement()}`);
  }

  #placement = () =>
    this.cluster
      .pods()
      .map(
        (pod) =>
          `${pod.spec.nodeName ? pod.metadata.name : appOf(pod)} ${pod.spec.nodeName} ${pod.status.phase} ${isReady(pod)}`,
      )
      .sort()
      .join("\n");

  async #bindVolumes() {
    const { cluster } = this;
    // A claim that comes before its volume is looked at again only at the next resync.
    for (const [kind, phase] of [
      ["PersistentVolume", "Available"],
      ["PersistentVolumeClaim", "Bound"],
    ]) {
      await this.#createAll(this.#ofKind(kind));
      await cluster.until(`each ${kind}`, () => cluster.all(kind).every(({ status }) => status.phase === phase));
    }
  }

  async #clear(shouldGo) {
    const { cluster, settler } = this;
    const present = new Set(this.#objects.map(({ kind }) => kind).filter(shouldGo));
    const removeAll = (kinds) =>
      Promise.all(
        kinds.flatMap((kind) =>
          (CLUSTER_WIDE.includes(kind) ? [undefined] : NAMESPACES).map((namespace) =>
            cluster.send("DELETE", pathOf(kind, { namespace }), { propagationPolicy: "Background" }),
          ),
        ),
      );
    const emptyOut = async (kind, remaining) => {
      while (remaining().length > 0) {
        await Promise.all(
          remaining().map(async (object) => {
            await cluster.remove(kind, object);
            if (object.metadata.finalizers) await cluster.patch(kind, object, { metadata: { finalizers: null } });
          }),
        );
        await cluster.within(100, () => remaining().length === 0);
      }
    };
    Object.assign(settler, { owners: [], podsStopAtOnce: false });
    await removeAll([...present].filter((kind) => !["Pod", "Node", ...STORAGE].includes(kind)));
    await removeAll([...new Set([...present].flatMap((kind) => OFFSPRING[kind] ?? []))]);
    await emptyOut("Pod", () => cluster.all("Pod"));
    for (const kind of ["Node", "PersistentVolumeClaim", "PersistentVolume"].filter(shouldGo)) {
      await emptyOut(kind, () => cluster.all(kind));
    }
    await emptyOut("Pod", () => cluster.all("Pod"));
    await cluster.until(
      "an empty cluster",
      () => cluster.all("Job").length + cluster.all("PodDisruptionBudget").length === 0,
    );
  }
}

function rankOf({ kind, spec }) {
  if (kind === "DaemonSet") return Number.MAX_SAFE_INTEGER;
  const { priorityClassName } = spec.template?.spec ?? spec;
  return FIXTURES.find(({ metadata }) => metadata.name === priorityClassName)?.value ?? 0;
}
