import { EventEmitter, once } from "node:events";
import { messageOf } from "../../model/errors.ts";
import { hasTrouble, ServiceError, unlessMissing } from "../../model/trouble.ts";
import { masked } from "../masking.ts";
import { keyOf, type Pod } from "../pod.ts";
import { type Runtime, rest } from "../runtime.ts";
import { stamped } from "./counts.ts";
import { type Deployment, type Draft, HUB_IS_FULL, type Hub } from "./hub.ts";
import { aimOf, deploymentOf, type Move, movesOf, whoIs } from "./moves.ts";
import { type Owned, type Owner, ownedBy, ownerOf } from "./ownership.ts";
import type { Wish } from "./wish.ts";

/** Why a call is not made again yet. Another aim is worth a new try at once. */
export interface Hold {
  readonly message: string;
  readonly isRefusal: boolean;
  readonly aim?: string;
  readonly until: number;
}

/** The hub as it was last read. */
export interface View {
  readonly cluster: string;
  readonly owned: Map<string, Owned>;
  readonly others: readonly Deployment[];
  readonly at: number;
}

/** While there is work, at most one call in so many is a list. */
const WRITES_BETWEEN_LISTS = 9;
/** In resync periods. */
const LIST_EVERY = 1 / 4;
const REFUSAL_LASTS = 5;

/** The only one to change the hub: a call at a time, each chosen afresh from the wishes and from what the hub holds. */
export class Deployer {
  readonly wishes = new Map<string, Wish>();
  /** The keys of pods whose ConfigMaps may still be on their way. */
  readonly settling = new Set<string>();
  /** By `whoIs`, until the hub is known to hold nothing of them. */
  readonly leaving = new Map<string, Pod>();
  view: View | undefined;
  /** Why the hub cannot be read. */
  trouble: string | undefined;

  readonly #runtime: Runtime;
  readonly #hub: Hub;
  readonly #turns = new EventEmitter().setMaxListeners(0);
  readonly #holds = new Map<string, Hold>();
  /** Whose deployment a call may have changed unseen. Nothing more is written until a list has told. */
  #inDoubt: string | undefined;
  #writes = 0;
  /** Holds every creation, until the hub has fewer deployments than it had. */
  #full: (Hold & { readonly total: number }) | undefined;

  constructor(runtime: Runtime, hub: Hub) {
    this.#runtime = runtime;
    this.#hub = hub;
  }

  async nextTurn(): Promise<void> {
    await once(this.#turns, "turn", { signal: this.#runtime.signal });
  }

  /** Why the hub does not have this yet, if it has been tried. */
  holdOn(draft: Draft): Hold | undefined {
    const { owned, others = [] } = this.view ?? {};
    const needsRoom = owned && !owned.has(draft.id) && owned.size + others.length >= (this.#full?.total ?? Infinity);
    const own = this.#holds.get(draft.id);
    const holds = [needsRoom && this.#full, own?.aim === aimOf(draft) && own].flatMap((hold) => hold || []);
    return holds.sort((a, b) => b.until - a.until)[0];
  }

  /** Has the pod's deployments deleted. */
  dismiss(pod: Pod): void {
    const who = whoIs(ownerOf(pod));
    const wish = this.wishes.get(keyOf(pod.metadata));
    if (wish && whoIs(ownerOf(wish.pod)) === who) this.wishes.delete(keyOf(pod.metadata));
    this.leaving.set(who, pod);
    this.#noteDepartures();
  }

  whyStillThere(owner: Owner): string | undefined {
    const live = this.view && deploymentOf(this.view.owned, owner);
    return this.trouble ?? this.#holds.get(`delete ${live?.id}`)?.message;
  }

  #noteDepartures(): void {
    for (const [who, pod] of this.leaving) {
      if (this.view && !deploymentOf(this.view.owned, ownerOf(pod)) && this.#inDoubt !== who) this.leaving.delete(who);
    }
  }

  async run(): Promise<void> {
    const runtime = this.#runtime;
    for (let failures = 0; !runtime.signal.aborted; ) {
      let pause = 0;
      try {
        await this.#hub.untilFree();
        if (!(await this.#step())) pause = runtime.resyncMs / 120;
        failures = 0;
      } catch (error) {
        if (messageOf(error) !== this.trouble && !runtime.signal.aborted) runtime.log.warn(messageOf(error));
        this.trouble = messageOf(error);
        const asked = error instanceof ServiceError ? Math.min(error.retryAfterMs, 5 * runtime.resyncMs) : 0;
        pause = Math.max(asked, runtime.resyncMs * Math.min(1 / 2, 2 ** ++failures / 60));
      }
      this.#noteDepartures();
      this.#turns.emit("turn");
      if (pause > 0) await rest(runtime, pause);
    }
  }

  /** False if there is nothing to do. */
  async #step(): Promise<boolean> {
    const { clock, resyncMs } = this.#runtime;
    const view = this.#inDoubt || this.trouble ? undefined : this.view;
    const move =
      view && [...movesOf(view.owned, this.wishes, this.leaving, clock.now())].find((each) => this.#mayMake(each));
    const isStale = !view || Math.abs(clock.now() - view.at) >= resyncMs * LIST_EVERY;
    if (view && move && !(isStale && this.#writes >= WRITES_BETWEEN_LISTS)) await this.#make(move, view);
    else if (isStale) await this.#read();
    else return false;
    return true;
  }

  #mayMake(move: Move): boolean {
    if (move.kind === "put" && this.settling.has(keyOf(move.owner))) return false;
    const hold = move.kind === "put" ? this.holdOn(move.wish.draft) : this.#holds.get(`delete ${move.id}`);
    return this.#runtime.clock.now() >= (hold?.until ?? 0);
  }

  async #read(): Promise<void> {
    const { kube, clock, log, resyncMs } = this.#runtime;
    // Two clusters may share a hub, and neither must take the other's deployments for strays.
    const cluster =
      this.view?.cluster ??
      (await kube.get<{ metadata: { uid: string } }>("/api/v1/namespaces/kube-system")).metadata.uid;
    const all = await this.#hub.list();
    const owned = new Map(all.flatMap((each) => ownedBy(cluster, each) ?? []).map((each) => [each.id, each]));
    if (this.trouble) log.info("IoT Hub can be read again.");
    this.view = { cluster, owned, others: all.filter(({ id }) => !owned.has(id)), at: clock.now() };
    this.trouble = this.#inDoubt = undefined;
    this.#writes = 0;
    for (const [id, { until }] of this.#holds)
      if (clock.now() > until + REFUSAL_LASTS * resyncMs) this.#holds.delete(id);
  }

  async #make(move: Move, view: View): Promise<void> {
    const { cluster, owned } = view;
    const { clock, log } = this.#runtime;
    const { id, owner } = move;
    this.#inDoubt = whoIs(owner);
    this.#writes++;
    try {
      if (move.kind === "delete") {
        await unlessMissing(this.#hub.delete(move.live));
        owned.delete(id);
      } else {
        const draft = stamped(move.wish.draft, move.live, clock.now());
        const made = ownedBy(cluster, await this.#hub.put(draft, move.live));
        if (!made || aimOf(made) !== aimOf(draft)) {
          throw new ServiceError(`IoT Hub has altered the condition or the labels of ${id}. Simplify them.`, "busy");
        }
        owned.set(id, made);
        this.#holds.delete(id);
        if (!move.live) this.#full = undefined;
      }
      this.#inDoubt = undefined;
      log.info(
        { pod: keyOf(owner) },
        `${move.kind === "delete" ? "Deleted" : move.live ? "Updated" : "Created"} ${id}.`,
      );
    } catch (error) {
      this.#hold(move, error, view);
    }
  }

  /** One call that keeps failing must not use up the turns of the others. */
  #hold(move: Move, error: unknown, { owned, others }: View): void {
    const { clock, log, resyncMs } = this.#runtime;
    const wish = move.kind === "put" ? move.wish : undefined;
    const message = messageOf(wish ? masked(error, wish.pod, wish.passwords) : error);
    const isRefusal = hasTrouble(error, "rejected");
    if (isRefusal) this.#inDoubt = undefined;
    const until = clock.now() + resyncMs * (isRefusal ? REFUSAL_LASTS : LIST_EVERY);
    const hold = { message, isRefusal, until, aim: wish && aimOf(wish.draft) };
    if (messageOf(error) === HUB_IS_FULL)
      this.#full = { ...hold, message: HUB_IS_FULL, total: owned.size + others.length };
    else this.#holds.set(wish ? move.id : `delete ${move.id}`, hold);
    log.warn({ pod: keyOf(move.owner) }, message);
  }
}
