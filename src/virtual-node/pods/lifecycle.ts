import { digest } from "../../model/digest.ts";
import { messageOf } from "../../model/errors.ts";
import { hasTrouble, unlessMissing } from "../../model/trouble.ts";
import { masked } from "../masking.ts";
import { isFinished, isOfDaemonSet, type Pod, type PodName, type PodStatus, pathOf } from "../pod.ts";
import type { Provider } from "../provider.ts";
import type { Runtime } from "../runtime.ts";
import type { ServiceLinks } from "../service-links.ts";
import { sourcesIn } from "../sources.ts";
import { OF_DAEMON_SET, type Standing, statusOf } from "../standing.ts";
import { UnresolvedError, withEnvironment } from "./environment.ts";
import { Reporter } from "./reporting.ts";
import { outlastKubelet } from "./tolerations.ts";

export interface Means extends Runtime {
  readonly provider: Provider;
  readonly nodeName: string;
  readonly links: ServiceLinks;
}

const DELETED: Standing = { phase: "Failed", reason: "Deleted", message: "The provider has deleted the pod." };
const OVERDUE: Standing = { phase: "Failed", reason: "DeadlineExceeded", message: "Its activeDeadlineSeconds passed." };
const LOST: Standing = {
  phase: "Failed",
  reason: "NotFound",
  message: "The provider no longer has the pod, and its restartPolicy is Never.",
};

/** What a provider has to hear of again when it changes. */
function substanceOf({ metadata: { labels = {}, annotations = {} }, spec }: Pod): string {
  const { tolerations = [], activeDeadlineSeconds } = spec;
  const containers = spec.containers.map(({ name, image, command = [], args = [], env = [] }) => {
    return [name, image, command, args, env.map(({ name, value = "" }) => [name, value])];
  });
  return digest([labels, annotations, containers, tolerations, activeDeadlineSeconds]);
}

/** A provider that keeps no uid knows a pod by its name alone. */
const isSame = (held: Pod, pod: Pod | undefined): boolean =>
  !!pod && (held.metadata.uid ?? pod.metadata.uid) === pod.metadata.uid;

/** Deletes what the provider holds under a name, if Kubernetes itself, and no cache, says that that pod has gone. */
export async function removeStray({ kube, provider, log, nodeName }: Means, name: PodName): Promise<void> {
  const held = await provider.getPod(name);
  if (!held || (held.spec.nodeName ?? nodeName) !== nodeName) return;
  if (isSame(held, await unlessMissing(kube.get<Pod>(pathOf(name))))) return;
  await provider.deletePod(held);
  log.info({ pod: `${name.namespace}/${name.name}` }, "The provider has deleted a pod that Kubernetes no longer has.");
}

/** Brings one pod and the provider into agreement. It remembers only what saves calls. */
export class Lifecycle {
  readonly #means: Means;
  readonly #report: Reporter;
  #handedOver: { readonly substance: string; readonly at: number } | undefined;
  /** How much the provider's last status showed it to know: nothing, the pod, or its containers too. */
  #knowledge = 0;
  /** Why the provider does not have the pod as it is now. */
  #lag: { readonly message: string; readonly hasOtherImages: boolean } | undefined;

  constructor(means: Means) {
    this.#means = means;
    this.#report = new Reporter(means);
  }

  /** It may be called at any time, but not twice at once. If it fails, a later call goes on. */
  async tend(pod: Pod): Promise<void> {
    if (pod.metadata.deletionTimestamp) return this.#delete(pod);
    if (isFinished(pod)) return;
    if (isOfDaemonSet(pod)) return void (await this.#settle(pod, OF_DAEMON_SET));
    const deadline = Date.parse(pod.status?.startTime ?? "") + 1000 * (pod.spec.activeDeadlineSeconds ?? Infinity);
    if (this.#means.clock.now() > deadline) return this.#stop(pod, OVERDUE);
    return this.#run(await this.#protect(pod));
  }

  #settle(pod: Pod, standing: Standing): Promise<Pod> {
    return this.#report.status(pod, statusOf(standing));
  }

  async #protect(pod: Pod): Promise<Pod> {
    if (!this.#isDue(pod)) return pod;
    try {
      return await outlastKubelet(this.#means.kube, pod);
    } catch (error) {
      if (!hasTrouble(error, "denied", "rejected")) throw error;
      const risk = "The pod will be evicted if the kubelet is away for five minutes.";
      await this.#report.event(pod, "Warning", "EvictionPossible", `${risk} ${error.message}`);
      return pod;
    }
  }

  #isDue(pod: Pod): boolean {
    const { clock, resyncMs } = this.#means;
    return this.#handedOver?.substance !== substanceOf(pod) || clock.now() - this.#handedOver.at >= resyncMs;
  }

  async #run(pod: Pod): Promise<void> {
    const { provider, clock } = this.#means;
    if (this.#isDue(pod)) {
      if (!(await this.#handOver(pod))) return;
      this.#handedOver = { substance: substanceOf(pod), at: clock.now() };
    }
    const status = await provider.getPodStatus(pod.metadata);
    // One that knows less than it did has been restarted. A new pod, which it may not know of yet, has until the resync.
    const knowledge = status ? (status.containerStatuses?.length ? 2 : 1) : 0;
    const hasForgotten = knowledge < this.#knowledge;
    this.#knowledge = knowledge;
    if (hasForgotten) this.#handedOver = undefined;
    else if (status) await this.#report.status(pod, this.#withLag(status));
  }

  #withLag(status: PodStatus): PodStatus {
    if (!this.#lag || status.message?.includes(this.#lag.message)) return status;
    const message =
      `${status.message ?? ""} The provider does not have the pod's latest state. ${this.#lag.message}`.trim();
    if (!this.#lag.hasOtherImages) return { ...status, message };
    return {
      ...status,
      ...statusOf({ phase: "Running", reason: "ProviderFailed", message }),
      phase: status.phase,
      containerStatuses: undefined,
    };
  }

  /** False if the pod has ended instead. */
  async #handOver(pod: Pod): Promise<boolean> {
    const { provider } = this.#means;
    let held = await provider.getPod(pod.metadata).catch((error: unknown) => this.#cannotStart(pod, error, false));
    if (held && !isSame(held, pod)) {
      await removeStray(this.#means, pod.metadata);
      held = undefined;
    }
    this.#lag = undefined;
    if (held) await this.#update(pod, held);
    else if (pod.spec.restartPolicy === "Never" && pod.status?.phase === "Running") {
      await this.#settle(pod, LOST);
      return false;
    } else await this.#create(pod);
    return true;
  }

  async #resolved(pod: Pod): Promise<Pod> {
    const { kube, links } = this.#means;
    const skipped = new Set<string>();
    const onSkip = (message: string): void => void skipped.add(message);
    const resolved = await withEnvironment(pod, { read: sourcesIn(kube), links: await links(pod), onSkip });
    if (skipped.size > 0) await this.#report.event(pod, "Warning", "VariableSkipped", [...skipped].sort().join(" "));
    // A provider may echo the status that it is given, and with it an old failure.
    return {
      ...resolved,
      status: { ...pod.status, reason: undefined, message: undefined, containerStatuses: undefined },
    };
  }

  async #create(pod: Pod): Promise<void> {
    const resolved = await this.#resolved(pod).catch((error: unknown) => this.#cannotStart(pod, error, false));
    await this.#means.provider
      .createPod(resolved)
      .catch((error: unknown) => this.#cannotStart(pod, masked(error, resolved), true));
    await this.#report.event(pod, "Normal", "ProviderCreateSuccess", "The provider has taken the pod.");
  }

  async #cannotStart(pod: Pod, error: unknown, wasOffered: boolean): Promise<never> {
    // Not knowing is no reason to say anything new of a pod that may well be running.
    if (!wasOffered && !(error instanceof UnresolvedError) && pod.status?.phase !== "Pending") throw error;
    const isFinal = wasOffered && hasTrouble(error, "rejected") && pod.spec.restartPolicy === "Never";
    const reason = error instanceof UnresolvedError ? "CreateContainerConfigError" : "ProviderFailed";
    await this.#report.event(pod, "Warning", "ProviderCreateFailed", messageOf(error));
    await this.#settle(pod, { phase: isFinal ? "Failed" : "Pending", reason, message: messageOf(error) });
    throw error;
  }

  /** What runs already runs on if this fails, so its status is still worth having. The next resync tries again. */
  async #update(pod: Pod, held: Pod): Promise<void> {
    try {
      const resolved = await this.#resolved(pod);
      if (substanceOf(resolved) === substanceOf(held)) return;
      await this.#means.provider.updatePod(resolved).catch((error: unknown) => Promise.reject(masked(error, resolved)));
      await this.#report.event(pod, "Normal", "ProviderUpdateSuccess", "The provider has the pod as it is now.");
    } catch (error) {
      await this.#report.event(pod, "Warning", "ProviderUpdateFailed", messageOf(error));
      if (!(error instanceof UnresolvedError || hasTrouble(error, "rejected"))) throw error;
      const imagesOf = ({ spec }: Pod): string => spec.containers.map(({ image }) => image).join();
      this.#lag = { message: error.message, hasOtherImages: !["", imagesOf(pod)].includes(imagesOf(held)) };
    }
  }

  /** The provider goes first. Once the Pod has gone, nothing would say that its workload still has to. */
  async #stop(pod: Pod, end: Standing): Promise<void> {
    const { provider } = this.#means;
    try {
      const held = isOfDaemonSet(pod) ? undefined : await provider.getPod(pod.metadata);
      if (held && isSame(held, pod)) {
        await provider.deletePod(pod);
        await this.#report.event(pod, "Normal", "ProviderDeleteSuccess", DELETED.message ?? "");
      }
    } catch (error) {
      await this.#report.event(pod, "Warning", "ProviderDeleteFailed", messageOf(error));
      throw error;
    }
    if (!isFinished(pod)) await this.#settle(pod, end);
  }

  async #delete(pod: Pod): Promise<void> {
    await this.#stop(pod, DELETED);
    // Only a finalizer holds it now.
    if (pod.metadata.deletionGracePeriodSeconds === 0) return;
    const options = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
    await unlessMissing(this.#means.kube.send("DELETE", pathOf(pod.metadata), options));
  }
}
