import { hasTrouble, ServiceError } from "../../model/trouble.ts";
import { timeOf, truth } from "../conditions.ts";
import { keyOf, type Pod, type PodName, type PodStatus } from "../pod.ts";
import type { LogRequest, NodeFacts, Provider } from "../provider.ts";
import { keepDoing, type Runtime, rest } from "../runtime.ts";
import { type ReadSource, sourcesIn } from "../sources.ts";
import { containerStatusesOf, statusOf } from "../standing.ts";
import { Deployer, type View } from "./deployer.ts";
import { Hub } from "./hub.ts";
import { logsOf } from "./logs.ts";
import { deploymentOf, whoIs } from "./moves.ts";
import { type Owned, ownerOf } from "./ownership.ts";
import { IN_TURN, standingOf } from "./progress.ts";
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
      for (const key of [...this.#deployer.wishes.keys()]) {
        await this.#rethink(key, read).catch((error: unknown) => failures.push(error));
      }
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
    const known = pod.metadata.uid ? pod : ((await this.getPod(pod.metadata)) ?? pod);
    const owner = ownerOf(known);
    deployer.dismiss(known);
    for (
      const end = clock.now() + DELETION_PATIENCE_MS;
      deployer.leaving.has(whoIs(owner));
      await deployer.nextTurn()
    ) {
      if (!deployer.trouble && clock.now() < end) continue;
      const why = deployer.whyStillThere(owner) ?? IN_TURN;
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
    const view = await this.#view();
    const live = this.#deploymentOf(view, pod);
    const createdAt = Date.parse(live?.createdTimeUtc ?? "");
    const status = statusOf(standingOf(this.#deployer, view, this.#deployer.wishes.get(keyOf(name)), live));
    const containerStatuses = containerStatusesOf(pod, {
      ...status,
      startTime: createdAt ? timeOf(createdAt) : undefined,
    });
    return { ...status, containerStatuses };
  }

  async getContainerLogs(request: LogRequest): Promise<string> {
    const pod = await this.getPod(request);
    const live = pod && this.#deploymentOf(await this.#view(), pod);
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
  async #view(): Promise<View> {
    const deployer = this.#deployer;
    while (!deployer.view && !deployer.trouble) await deployer.nextTurn();
    if (deployer.view) return deployer.view;
    throw new ServiceError(deployer.trouble ?? "", "transient");
  }

  async #wishOf(pod: Pod, read: ReadSource): Promise<Wish> {
    const view = await this.#view();
    try {
      const live = this.#deploymentOf(view, pod);
      return await wishOf(pod, { read, cluster: view.cluster, runtimeTag: this.#runtimeTag, live });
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

  #deploymentOf({ owned }: View, pod: Pod): Owned | undefined {
    const wish = this.#deployer.wishes.get(keyOf(pod.metadata));
    return deploymentOf(owned, ownerOf(pod), wish?.kind === "deployment" ? wish.draft.id : undefined);
  }
}
