import pLimit, { type LimitFunction } from "p-limit";
import { messageOf } from "../../model/errors.ts";
import { hasTrouble } from "../../model/trouble.ts";
import { keyOf, type Pod, type PodName } from "../pod.ts";
import { keepDoing } from "../runtime.ts";
import { followPods } from "./following.ts";
import { Lifecycle, type Means, removeStray } from "./lifecycle.ts";

/** The work under one name, which is all that a provider knows a pod by. */
interface Slot {
  readonly name: PodName;
  current?: { readonly pod: Pod; readonly lifecycle: Lifecycle };
  state: "idle" | "working" | "outdated";
  setback?: { readonly count: number; readonly until: number; readonly message: string };
}

/** Five seconds, by default. */
const POLLS_PER_RESYNC = 12;

/** Decides when each pod is tended: at each change and each poll, one turn at a time, and less often if it fails. */
export class PodWorkers {
  readonly #means: Means;
  readonly #namespace: string;
  readonly #limit: LimitFunction;
  readonly #slots = new Map<string, Slot>();

  constructor(means: Means, namespace: string, workers: number) {
    this.#means = means;
    this.#namespace = namespace;
    this.#limit = pLimit(workers);
  }

  /** The node's pods, as Kubernetes has them. */
  pods(): Pod[] {
    return [...this.#slots.values()].flatMap(({ current }) => current?.pod ?? []);
  }

  /** Resolves once the pods have been listed, and works on until the program stops. */
  async start(): Promise<void> {
    const means = this.#means;
    await new Promise<void>((onListed) => {
      const scope = { nodeName: means.nodeName, namespace: this.#namespace };
      void followPods(means, scope, { onListed, onChange: (key, pod) => this.#note(key, pod) });
    });
    void keepDoing(means, "poll the pods", means.resyncMs / POLLS_PER_RESYNC, async () => {
      for (const slot of this.#slots.values()) if (slot.state === "idle") void this.#work(slot);
    });
    void keepDoing(means, "look for stray pods in the provider", means.resyncMs, () => this.#findStrays());
  }

  #slotFor({ namespace, name }: PodName): Slot {
    const slot = this.#slots.get(keyOf({ namespace, name })) ?? { name: { namespace, name }, state: "idle" };
    this.#slots.set(keyOf(slot.name), slot);
    return slot;
  }

  #note(key: string, pod: Pod | undefined): void {
    const slot = pod ? this.#slotFor(pod.metadata) : this.#slots.get(key);
    if (!slot) return;
    const before = slot.current;
    const lifecycle = before && before.pod.metadata.uid === pod?.metadata.uid ? before.lifecycle : undefined;
    slot.current = pod && { pod, lifecycle: lifecycle ?? new Lifecycle(this.#means) };
    // Each status that is written comes back as a change, which must start no new turn. The poll sees to those.
    const askedOf = (each?: Pod): string =>
      JSON.stringify([{ ...each?.metadata, resourceVersion: undefined }, each?.spec]);
    if (askedOf(before?.pod) === askedOf(pod)) return;
    slot.setback = undefined;
    if (slot.state === "idle") void this.#work(slot);
    else slot.state = "outdated";
  }

  async #findStrays(): Promise<void> {
    for (const { metadata } of await this.#means.provider.getPods()) {
      if (!this.#namespace || metadata.namespace === this.#namespace) this.#slotFor(metadata);
    }
  }

  async #work(slot: Slot): Promise<void> {
    const { clock, signal } = this.#means;
    if (signal.aborted || clock.now() < (slot.setback?.until ?? 0)) return;
    slot.state = "working";
    // A deletion may wait long for the provider, and must neither hold up the other pods nor queue behind them.
    const isLeaving = !slot.current || slot.current.pod.metadata.deletionTimestamp;
    await (isLeaving ? this.#turn(slot) : this.#limit(() => this.#turn(slot)));
    const isOutdated = (slot.state as Slot["state"]) === "outdated";
    slot.state = "idle";
    if (isOutdated) void this.#work(slot);
    else if (!slot.current && !slot.setback) this.#slots.delete(keyOf(slot.name));
  }

  async #turn(slot: Slot): Promise<void> {
    const { clock, log, resyncMs, signal } = this.#means;
    const { current, name } = slot;
    try {
      await (current ? current.lifecycle.tend(current.pod) : removeStray(this.#means, name));
      slot.setback = undefined;
    } catch (error) {
      // The pod has changed or gone meanwhile, and the next turn will see how.
      if (signal.aborted || (current && hasTrouble(error, "busy", "not-found"))) return;
      const message = messageOf(error);
      if (message !== slot.setback?.message) log.warn({ pod: keyOf(name) }, `It will be tried again: ${message}`);
      const count = (slot.setback?.count ?? 0) + 1;
      const wait = Math.min(resyncMs / 2, (resyncMs / 120) * 2 ** count);
      slot.setback = { count, until: clock.now() + wait, message };
    }
  }
}
