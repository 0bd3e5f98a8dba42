import { canonical } from "../../model/digest.ts";
import { keyOf } from "../pod.ts";
import { countsOf, RETARGETED_LABEL, targetedAt } from "./counts.ts";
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
  canonical([targetCondition, priority, { ...labels, [RETARGETED_LABEL]: undefined }]);

/** Three of the hub's counts. */
const LONGEST_HAND_OVER_MS = 15 * 60_000;

const createdAt = ({ createdTimeUtc }: Deployment): number => Date.parse(createdTimeUtc);

/** Until then, a device that lost the old one would fall to a third deployment, which may well stop its modules. */
function hasTakenOver(next: Deployment, old: Deployment, now: number): boolean {
  if (!(now - targetedAt(next) < LONGEST_HAND_OVER_MS)) return true;
  const { targetedCount, appliedCount = 0 } = countsOf(next, now);
  if (targetedCount === undefined) return false;
  const isOutranked = (old.priority - next.priority || createdAt(old) - createdAt(next)) > 0;
  return isOutranked || appliedCount >= targetedCount || countsOf(old, now).appliedCount === 0;
}

function isSuperseded(live: Owned, wish: Wish, owned: ReadonlyMap<string, Owned>, now: number): boolean {
  if (wish.kind === "nothing" || ownerOf(wish.pod).uid !== live.owner.uid) return true;
  const draft = wish.kind === "deployment" ? wish.draft : undefined;
  // If the wanted one is not there, all but the newest still go, since that may be the room that it needs.
  const next = deploymentOf(owned, live.owner, draft?.id);
  if (!next || next.id === live.id || (next.id === draft?.id && aimOf(next) !== aimOf(draft))) return false;
  return hasTakenOver(next, live, now);
}

/** The one that a pod wants or, until that is there, its newest. */
export function deploymentOf(owned: ReadonlyMap<string, Owned>, owner: Owner, wanted = ""): Owned | undefined {
  const isOwn = (each: Owned): boolean => each.owner.uid === owner.uid && keyOf(each.owner) === keyOf(owner);
  return owned.get(wanted) ?? [...owned.values()].filter(isOwn).sort((a, b) => createdAt(b) - createdAt(a))[0];
}

/**
 * The calls that would make the hub match the wishes. Deletions come first, since they make room. A deployment of a
 * pod that nobody has spoken of stays: after a restart, that is every one.
 */
export function* movesOf(
  owned: ReadonlyMap<string, Owned>,
  wishes: ReadonlyMap<string, Wish>,
  leaving: { has(who: string): boolean },
  now: number,
): Generator<Move> {
  for (const live of owned.values()) {
    const { id, owner } = live;
    const wish = wishes.get(keyOf(owner));
    if (leaving.has(whoIs(owner)) || (wish && isSuperseded(live, wish, owned, now)))
      yield { kind: "delete", id, owner, live };
  }
  for (const wish of wishes.values()) {
    if (wish.kind !== "deployment") continue;
    const { id } = wish.draft;
    const live = owned.get(id);
    if (!live || aimOf(live) !== aimOf(wish.draft)) yield { kind: "put", id, owner: ownerOf(wish.pod), wish, live };
  }
}
