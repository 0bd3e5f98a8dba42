import type { Kube } from "../../kube/client.ts";
import { readInventory, type StoredInventory, writeInventory } from "../../kube/inventory.ts";
import { type Inventory, type Item, keyOf, type Ref, showRef } from "../../model/blueprint/inventory.ts";
import { canonical } from "../../model/digest.ts";
import { DaytwoError } from "../../model/errors.ts";

export type Claim = Omit<Item, "wantedBy">;

/** The inventory as one sync keeps it. Nothing is applied before it is in here, or taken out before it is gone. */
export class Ledger {
  readonly #kube: Kube;
  readonly #mark: string;
  readonly #beforeWriting: () => Promise<void>;
  #inventory: StoredInventory;

  private constructor(kube: Kube, mark: string, beforeWriting: () => Promise<void>, inventory: StoredInventory) {
    this.#kube = kube;
    this.#mark = mark;
    this.#beforeWriting = beforeWriting;
    this.#inventory = inventory;
  }

  /** `mark` tells this sync from others. */
  static async open(kube: Kube, mark: string, beforeWriting: () => Promise<void>): Promise<Ledger> {
    return new Ledger(kube, mark, beforeWriting, await readInventory(kube));
  }

  get items(): readonly Item[] {
    return this.#inventory.items;
  }

  find(ref: Ref): Item | undefined {
    const key = keyOf(ref);
    return this.items.find((item) => item.name === ref.name && keyOf(item) === key);
  }

  isWanted(item: Item): boolean {
    return item.wantedBy === this.#mark;
  }

  recordOf(addon: string): Inventory["addons"][number] | undefined {
    return this.#inventory.addons.find(({ name }) => name === addon);
  }

  /** Marks items as wanted by this sync, and as the latest to be applied. They may be all that `release` now has. */
  async claim(claims: readonly Claim[], release?: string): Promise<void> {
    const bereft = new Set<string>();
    for (const claim of claims) {
      const held = this.find(claim);
      if (held?.partOf && held.wantedBy && held.addon !== claim.addon) bereft.add(held.addon);
      if (held && this.isWanted(held) && held.addon !== claim.addon && claim.kind !== "Namespace") {
        throw new DaytwoError(`${showRef(claim)} is in both ${held.addon} and ${claim.addon}. Keep it in only one.`);
      }
    }
    const claimed = new Map(claims.map((claim) => [keyOf(claim), { ...claim, wantedBy: this.#mark }]));
    const others = this.items
      .filter((item) => !claimed.has(keyOf(item)))
      .map((item) => (release && item.partOf === release ? { ...item, wantedBy: "" } : item));
    // A chart that has lost an object is no longer whole, should the files go back to it.
    const addons = this.#inventory.addons.map((addon) =>
      bereft.has(addon.name) ? { ...addon, digest: undefined } : addon,
    );
    await this.#write({ addons, items: [...others, ...claimed.values()] });
  }

  async forget(isGone: (item: Item) => boolean): Promise<void> {
    const items = this.items.filter((item) => !isGone(item));
    const addons = this.#inventory.addons.filter(({ name }) => items.some(({ addon }) => addon === name));
    await this.#write({ items, addons });
  }

  async record(addon: Inventory["addons"][number]): Promise<void> {
    await this.#write({ addons: [...this.#inventory.addons.filter(({ name }) => name !== addon.name), addon] });
  }

  async #write(change: Partial<Inventory>): Promise<void> {
    const next = { ...this.#inventory, ...change };
    if (canonical(next) === canonical(this.#inventory)) return;
    await this.#beforeWriting();
    this.#inventory = await writeInventory(this.#kube, next);
  }
}
