import type { DesiredNodeGroup } from "../../model/desired.ts";
import type { LiveManagedGroup } from "../../model/live.ts";
import { isOwnedTag } from "../../model/ownership.ts";
import type { Situation } from "../framework/operation.ts";
import { isOwnedOrInherited } from "../group-rules.ts";
import type { TemplateEdit } from "./edit.ts";

/**
 * The tags in a group's launch template that the file has changed or removed since. A tool copies the group's tags to
 * the template that it makes. The user's own may have others, so nothing is removed from that.
 */
export function staleTags(
  { tags, propagateASGTags }: DesiredNodeGroup,
  { machine, templateOrigin }: LiveManagedGroup,
  situation: Situation,
): TemplateEdit["tags"] {
  if (!tags || propagateASGTags === false) return undefined;
  const held = new Map(Object.entries(machine.tags ?? {}));
  const set = Object.entries(tags).filter(([key, value]) => !isOwnedTag(key) && (held.get(key) ?? value) !== value);
  const isKept = (key: string): boolean => key === "Name" || isOwnedOrInherited(situation)(key);
  const remove = [...held.keys()].filter(
    (key) => templateOrigin === "tool" && !Object.hasOwn(tags, key) && !isKept(key),
  );
  return set.length + remove.length > 0 ? { set: Object.fromEntries(set), remove } : undefined;
}
