import { canonical } from "../../model/digest.ts";
import { keyOf } from "../pod.ts";
import type { Deployment, Draft } from "./hub.ts";
import { type Owned, type Owner, ownerOf } from "./ownership.ts";
import type { Wish } from "./wish.ts";

export type Move = { readonly id: string; readonly owner: Owner } & (
  | { readonly kind: "delete"; readonly live: Owned }
  | { readonly kind: "put"; readonly wish: Wish & { kind: "deployment" }; readonly live?: Owned }
);

export const whoIs = (owner: Owner): string => `${keyOf(owner)}/${owner.uid}`;

/** All that can be changed in place. */
export const aimOf = ({ targetCondition, priority, labels }: Draft | Deployment): string =>
  canonical([targetCondition, priority, labels]);

function isSuperseded({ id, owner }: Owned, wish: Wish, owned: ReadonlyMap<string, Owned>): boolean {
  if (wish.kind === "nothing" || ownerOf(wish.pod).uid !== owner.uid) return true;
  // The new one comes first, so that no device falls to another deployment in between.
  return wish.kind === "deployment" && wish.draft.id !== id && owned.has(wish.draft.id);
}

/**
 * The calls that would make the hub match the wishes. Deletions come first, since they make room. A deployment of a
 * pod that nobody has spoken of stays: after a restart, that is every one.
 */
export function* movesOf(
  owned: ReadonlyMap<string, Owned>,
  wishes: ReadonlyMap<string, Wish>,
  leaving: { has(who: string): boolean },
): Generator<Move> {
  for (const live of owned.values()) {
    const { id, owner } = live;
    const wish = wishes.get(keyOf(owner));
    if (leaving.has(whoIs(owner)) || (wish && isSuperseded(live, wish, owned)))
      yield { kind: "delete", id, owner, live };
  }
  for (const wish of wishes.values()) {
    if (wish.kind !== "deployment") continue;
    const { id } = wish.draft;
    const live = owned.get(id);
    if (!live || aimOf(live) !== aimOf(wish.draft)) yield { kind: "put", id, owner: ownerOf(wish.pod), wish, live };
  }
}
