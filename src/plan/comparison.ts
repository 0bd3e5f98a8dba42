import type { TextMap } from "../model/desired.ts";
import { canonical } from "../model/digest.ts";
import type { Place } from "../model/place.ts";
import { mapDifference } from "../operations/framework/map-difference.ts";
import { type Outcome, refuse, unmanaged } from "../operations/framework/operation.ts";

type Value = string | number | boolean | readonly string[];

export const NOT_MANAGED = "daytwo does not manage this.";
export const FIXED =
  "A self-managed group keeps this as it was made. Write what is there, or add a new group and delete this one with --prune.";
export const NEVER = "daytwo does not change this. Write what is there, or make a new group.";

const UNSEEN = "daytwo cannot read this back from AWS, so it is not compared.";

const normal = (value: Value): Value => (typeof value === "object" ? [...new Set(value)].sort() : value);
const show = (value: Value): string => (typeof value === "object" ? value.join(", ") || "none" : String(value));

/** For a field that no operation changes: refuses a difference, and says so if there is nothing to compare with. */
export function* compare(
  place: Place,
  wanted: Value | undefined,
  present: Value | undefined,
  why: string,
): Generator<Outcome> {
  if (wanted === undefined) return;
  if (present === undefined) yield unmanaged(place, UNSEEN);
  else if (canonical(normal(wanted)) !== canonical(normal(present))) {
    yield refuse(place, `The file says ${show(normal(wanted))}, but the cluster has ${show(normal(present))}. ${why}`);
  }
}

export function* compareMaps(
  place: Place,
  wanted: TextMap | undefined,
  present: TextMap | undefined,
  isOwned: (key: string) => boolean,
): Generator<Outcome> {
  if (!wanted) return;
  if (!present) return yield unmanaged(place, UNSEEN);
  const { set, remove } = mapDifference("", wanted, present, isOwned);
  const keys = [...Object.keys(set), ...remove];
  if (keys.length > 0) yield refuse(place, `The file and the cluster differ in ${keys.join(", ")}. ${FIXED}`);
}
