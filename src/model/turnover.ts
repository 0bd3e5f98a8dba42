import type { Member } from "./live.ts";
import { type RollRecord, zoneKey } from "./roll-record.ts";

// Which of a self-managed group's instances stay and which go, worked out afresh from what the group has.

export interface Goal extends Pick<RollRecord, "size" | "zones" | "since"> {
  readonly ami?: string;
  /** How many instances are to be On-Demand, if that is part of the goal. */
  readonly onDemand?: number;
}

export const isOutdated = ({ ami }: Member, goal: Pick<Goal, "ami">): boolean => !!goal.ami && ami !== goal.ami;
export const isFresh = ({ launchedAt = Infinity }: Member, { since }: Pick<Goal, "since">): boolean =>
  launchedAt > since;
export const onDemandIn = (members: readonly Member[]): number => members.filter(({ spot }) => !spot).length;

/** Auto Scaling launches in an emptiest zone. If the zones are even, this many are sure to reach any one of them. */
export const mostSurge = (zones: number): number => 2 * zones - 1;

export function zonesOf(members: readonly Member[]): RollRecord["zones"] {
  const zones: RollRecord["zones"] = {};
  for (const { zone } of members) zones[zoneKey(zone)] = (zones[zoneKey(zone)] ?? 0) + 1;
  return zones;
}

/** Tells whether some instances have more of a member's purchase option than the goal has room for. */
function surplusIn(members: readonly Member[], goal: Goal): (member: Member) => boolean {
  const { size, onDemand } = goal;
  if (onDemand === undefined) return () => false;
  const current = members.filter((member) => !isOutdated(member, goal));
  const count = onDemandIn(current);
  return ({ spot }) => (spot ? current.length - count > size - onDemand : count > onDemand);
}

/** Those of the instances that stay for now that still have to be replaced, or among which some have. */
export function unwantedIn<M extends Member>(staying: readonly M[], goal: Goal): M[] {
  const isSurplus = surplusIn(staying, goal);
  return staying.filter((member) => isOutdated(member, goal) || isSurplus(member));
}

/**
 * The instances beyond the group's size, each from a zone that has more than its share: an old one that a new one has
 * made spare, or else a new one that has landed where none was needed. `going` are preferred, so that the choice lasts.
 */
export function leaversOf<M extends Member>(members: readonly M[], goal: Goal, going = (_: M) => false): M[] {
  const left = members.toSorted((a, b) => (b.launchedAt ?? 0) - (a.launchedAt ?? 0) || a.id.localeCompare(b.id));
  const leavers: M[] = [];
  while (left.length > goal.size) {
    const [zones, isSurplus] = [zonesOf(left), surplusIn(left, goal)];
    const hasSuccessor = ({ zone, spot }: M): boolean =>
      left.some((other) => other.zone === zone && other.spot !== spot && isFresh(other, goal));
    const rankOf = (member: M): boolean[] => [
      (zones[zoneKey(member.zone)] ?? 0) > (goal.zones[zoneKey(member.zone)] ?? 0),
      isOutdated(member, goal),
      isSurplus(member) && !isFresh(member, goal) && hasSuccessor(member),
      isFresh(member, goal),
      isSurplus(member),
      going(member),
    ];
    const scores = left.map((member) => rankOf(member).reduce((score, holds) => 2 * score + Number(holds), 0));
    leavers.push(...left.splice(scores.indexOf(Math.max(...scores)), 1));
  }
  return leavers;
}

/** What the forecast has to know of a turnover. */
export interface Extent {
  /** The instances that will not be drained. */
  readonly keep: string[];
  /** Those that go with no launch in their place: their successor is there, or they landed where none was needed. */
  readonly spare?: string[];
  /** How many of the rest are replaced, if not all. */
  readonly replaces?: number;
}

export function extentOf(members: readonly Member[], goal: Goal): Extent {
  const leavers = leaversOf(members, goal);
  const staying = members.filter((member) => !leavers.includes(member));
  const unwanted = unwantedIn(staying, goal);
  const keep = staying.filter((member) => !unwanted.includes(member)).map(({ id }) => id);
  const all = goal.onDemand === undefined || unwanted.some((member) => isOutdated(member, goal));
  const replaces = all ? Infinity : Math.abs(onDemandIn(staying) - goal.onDemand);
  return { keep, spare: leavers.map(({ id }) => id), replaces: replaces < unwanted.length ? replaces : undefined };
}
