import { hasTrouble, ServiceError } from "../../model/trouble.ts";
import { timeOf, truth } from "../conditions.ts";
import { keyOf, type Pod, type PodName, type PodStatus } from "../pod.ts";
import type { LogRequest, NodeFacts, Provider } from "../provider.ts";
import { keepDoing, type Runtime, rest } from "../runtime.ts";
import { type ReadSource, sourcesIn } from "../sources.ts";
import { containerStatusesOf, type Standing, statusOf } from "../standing.ts";
import { Deployer } from "./deployer.ts";
import { Hub } from "./hub.ts";
import { logsOf } from "./logs.ts";
import { aimOf, whoIs } from "./moves.ts";
import { type Owned, ownerOf } from "./ownership.ts";
import { progressOf } from "./progress.ts";
import type { EdgeSettings } from "./settings.ts";
import { type Wish, wishOf } from "./wish.ts";

/** A hub's hundred deployments, and the pods that DaemonSets send regardless. */
const CAPACITY = { cpu: "20", memory: "100Gi", pods: "110" };
/** Well within the time for which a kubelet waits for an answer. */
const DELETION_PATIENCE_MS = 20_000;

const stubOf = ({ owner }: Owned): Pod => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { ...owner },
  spec: { containers: [] },
});

/**
 * Runs each pod as an automatic deployment of Azure IoT Hub. It takes a pod at once, and the hub follows as fast as
 * its rate allows. After a restart it knows pods only by their deployments, until the kubelet tells of them again.
 */
export class EdgeProvider implements Provider {
  readonly #runtime: Runtime;
  readonly #runtimeTag: string;
  readonly #hub: Hub;
  readonly #deployer: Deployer;

  /** It works until the runtime's signal. */
  constructor(runtime: Runtime, settings: EdgeSettings) {
    this.#runtime = runtime;
    this.#runtimeTag = settings.runtimeTag;
    this.#hub = new Hub(runtime, settings);
    this.#deployer = new Deployer(runtime, this.#hub);
    void this.#deployer.run();
    void keepDoing(runtime, "read the pods' ConfigMaps", runtime.resyncMs, async () => {
      const read = sourcesIn(runtime.kube);
      const failures: unknown[] = [];
      for (const key of [...this.#deployer.wishes.keys()])
        await this.#rethink(key, read).catch((e) => failures.push(e));
      if (failures.length > 0) throw failures[0];
    });
  }

  async createPod(pod: Pod): Promise<void> {
    const wish = await this.#wishOf(pod, sourcesIn(this.#runtime.kube));
    if (wish.kind === "unclear") throw new ServiceError(wish.fault, "rejected");
    this.#take(wish);
  }

  async updatePod(pod: Pod): Promise<void> {
    const wish = await this.#wishOf(pod, sourcesIn(this.#runtime.kube));
    this.#take(wish);
    if (wish.kind === "unclear") throw new ServiceError(wish.fault, "rejected");
  }

  async deletePod(pod: Pod): Promise<void> {
    const { clock } = this.#runtime;
    const deployer = this.#deployer;
    await this.#view();
    const who = deployer.dismiss(pod.metadata.uid ? pod : ((await this.getPod(pod.metadata)) ?? pod));
    for (const lastTurn = clock.now() + DELETION_PATIENCE_MS; !deployer.hasLeft(who); await deployer.nextTurn()) {
      if (!deployer.trouble && clock.now() < lastTurn) continue;
      const why = deployer.whyStillThere(who) ?? "It waits its turn within the hub's rate limit.";
      throw new ServiceError(`The pod's deployment has not been deleted yet. ${why}`, "transient");
    }
  }

  async getPod(name: PodName): Promise<Pod | undefined> {
    const wish = this.#deployer.wishes.get(keyOf(name));
    return wish?.pod ?? (await this.getPods()).find(({ metadata }) => keyOf(metadata) === keyOf(name));
  }

  async getPods(): Promise<Pod[]> {
    const { owned } = await this.#view();
    const { wishes, leaving } = this.#deployer;
    const all = [
      ...[...owned.values()].map(stubOf),
      ...leaving.values(),
      ...[...wishes.values()].map(({ pod }) => pod),
    ];
    return [...new Map(all.map((pod) => [keyOf(pod.metadata), pod])).values()];
  }

  async getPodStatus(name: PodName): Promise<PodStatus | undefined> {
    const pod = await this.getPod(name);
    if (!pod) return undefined;
    const live = await this.#deploymentOf(pod);
    const createdAt = Date.parse(live?.createdTimeUtc ?? "");
    const status = statusOf(this.#standingOf(this.#deployer.wishes.get(keyOf(name)), live));
    const containerStatuses = containerStatusesOf(pod, {
      ...status,
      startTime: createdAt ? timeOf(createdAt) : undefined,
    });
    return { ...status, containerStatuses };
  }

  async getContainerLogs(request: LogRequest): Promise<string> {
    const pod = await this.getPod(request);
    const live = pod && (await this.#deploymentOf(pod));
    if (!live) throw new ServiceError("The pod has no deployment in the hub, so there is no log.", "rejected");
    return logsOf(this.#hub, live.id, request);
  }

  /** The hub's trouble is not the node's: one that is not Ready loses its pods. */
  async describeNode(): Promise<NodeFacts> {
    const { view, trouble } = this.#deployer;
    const hub = trouble ? { status: truth(false), reason: "HubFailed" } : { status: truth(true), reason: "HubAnswers" };
    const conditions = [
      { type: "Ready", status: truth(true), reason: "KubeletReady", message: "The virtual kubelet is running." },
      {
        type: "IoTHubReachable",
        ...(view || trouble ? hub : { status: "Unknown", reason: "Starting" }),
        message: trouble,
      },
    ];
    return { capacity: CAPACITY, conditions, addresses: [] };
  }

  /** Until the hub has been read once, nothing can be said of any pod. */
  async #view(): Promise<NonNullable<Deployer["view"]>> {
    const deployer = this.#deployer;
    while (!deployer.view && !deployer.trouble) await deployer.nextTurn();
    if (deployer.view) return deployer.view;
    throw new ServiceError(deployer.trouble ?? "", "transient");
  }

  async #wishOf(pod: Pod, read: ReadSource): Promise<Wish> {
    const { cluster } = await this.#view();
    try {
      return await wishOf(pod, { read, cluster, runtimeTag: this.#runtimeTag });
    } catch (error) {
      if (!hasTrouble(error, "rejected")) throw error;
      return { pod, kind: "unclear", fault: error.message };
    }
  }

  /** `kubectl apply` may send a pod's ConfigMaps just after it, so they are read again before the hub hears of it. */
  #take(wish: Wish): void {
    const runtime = this.#runtime;
    const { wishes, leaving, settling } = this.#deployer;
    const key = keyOf(wish.pod.metadata);
    leaving.delete(whoIs(ownerOf(wish.pod)));
    wishes.set(key, wish);
    if (wish.kind !== "deployment" || settling.has(key)) return;
    settling.add(key);
    void rest(runtime, runtime.resyncMs / 20)
      .then(() => this.#rethink(key, sourcesIn(runtime.kube)))
      .catch(() => undefined)
      .finally(() => settling.delete(key));
  }

  async #rethink(key: string, read: ReadSource): Promise<void> {
    const { wishes } = this.#deployer;
    const before = wishes.get(key);
    if (!before || this.#runtime.signal.aborted) return;
    const after = await this.#wishOf(before.pod, read);
    if (wishes.get(key) === before) wishes.set(key, after);
  }

  /** The one that the pod wants or, until that is there, its newest. */
  async #deploymentOf(pod: Pod): Promise<Owned | undefined> {
    const { owned } = await this.#view();
    const wish = this.#deployer.wishes.get(keyOf(pod.metadata));
    const who = whoIs(ownerOf(pod));
    const own = [...owned.values()].filter(({ owner }) => whoIs(owner) === who);
    const wanted = wish?.kind === "deployment" ? owned.get(wish.draft.id) : undefined;
    return wanted ?? own.sort((a, b) => Date.parse(b.createdTimeUtc) - Date.parse(a.createdTimeUtc))[0];
  }

  #standingOf(wish: Wish | undefined, live: Owned | undefined): Standing {
    if (wish?.kind === "nothing") return wish.standing;
    const { trouble, view } = this.#deployer;
    const draft = wish?.kind === "deployment" ? wish.draft : undefined;
    const isBehind = !live || (draft && (live.id !== draft.id || aimOf(live) !== aimOf(draft)));
    const hold = draft && isBehind ? this.#deployer.holdOn(draft) : undefined;
    const fault = wish?.kind === "unclear" ? wish.fault : hold?.isRefusal ? hold.message : undefined;
    const delay = trouble ?? hold?.message ?? "It waits its turn within the hub's rate limit.";
    const notes = wish?.kind === "deployment" ? wish.notes : [];
    if (!live) {
      const message = [fault ?? `The hub has no deployment for the pod yet. ${delay}`, ...notes].join(" ");
      return { phase: "Pending", reason: fault ? "DeploymentRefused" : "WaitingForHub", message };
    }
    const progress = progressOf(live);
    const lag = fault || isBehind ? [`The pod's latest change is not in the hub. ${fault ?? delay}`] : [];
    const age = trouble && view ? [`The hub was last read at ${timeOf(view.at)}.`] : [];
    const message = [progress.message, ...lag, ...age, ...notes].join(" ");
    return { ...progress, ...(fault && { ready: false, reason: "DeploymentRefused" }), message };
  }
}
