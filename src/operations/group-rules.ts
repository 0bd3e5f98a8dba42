import type { DesiredNodeGroup, Taint, TextMap } from "../model/desired.ts";
import type { LiveNodeGroup } from "../model/live.ts";
import { hasAutoscalerTag, isOwnedTag, MAX_TAGS, TAG_TEXT } from "../model/ownership.ts";
import { placeOf } from "../model/place.ts";
import { type Outcome, refuse, type Situation } from "./framework/operation.ts";

// What holds for a node group's labels, taints, tags and size, whether it is being created or changed.

const MAX_TAINTS = 50;
const MAX_KEY_LENGTH = 63;

export function* labelRefusals(group: DesiredNodeGroup, labels: TextMap): Generator<Outcome> {
  for (const [key, value] of Object.entries(labels)) {
    const place = placeOf(group, `labels.${key}`);
    const reserved = /(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.exec(key)?.[1];
    if (reserved) yield refuse(place, `EKS does not take labels under ${reserved}. Use a prefix of your own.`);
    else if (value === "") yield refuse(place, "EKS does not take a label without a value. Give it one.");
    else if (key.length > MAX_KEY_LENGTH) yield refuse(place, `EKS takes keys of at most 63 characters. Shorten it.`);
  }
}

export function* taintRefusals(group: DesiredNodeGroup, taints: readonly Taint[]): Generator<Outcome> {
  const place = placeOf(group, "taints");
  if ((group.taints?.length ?? 0) > MAX_TAINTS) {
    yield refuse(place, `EKS takes at most ${MAX_TAINTS} taints. Remove some.`);
  }
  for (const { key } of taints.filter(({ key }) => key.length > MAX_KEY_LENGTH)) {
    yield refuse(place, `EKS takes keys of at most 63 characters. Shorten ${key}.`);
  }
}

/** `resulting` is every key that the group would have afterwards. */
export function* tagRefusals(group: DesiredNodeGroup, set: TextMap, resulting: readonly string[]): Generator<Outcome> {
  for (const [key, value] of Object.entries(set)) {
    const place = placeOf(group, `tags.${key}`);
    if (/^aws:/i.test(key)) yield refuse(place, "AWS keeps the prefix aws: for itself. Rename the tag.");
    else if (!TAG_TEXT.test(key + value)) {
      yield refuse(place, `EKS takes only letters, digits, spaces and _.:/=+-@ in tags. Change the tag ${key}.`);
    }
  }
  const count = resulting.filter((key) => !key.startsWith("aws:")).length;
  if (count > MAX_TAGS) {
    yield refuse(
      placeOf(group, "tags"),
      `The group would have ${count} tags, and AWS allows ${MAX_TAGS}. Remove some.`,
    );
  }
}

/** eksctl and Rafay copy the cluster's tags to each group, so a group's own `tags` do not speak for those. */
export const isOwnedOrInherited =
  ({ desired, live }: Situation) =>
  (key: string): boolean =>
    isOwnedTag(key) || Object.hasOwn(live.tags, key) || Object.hasOwn(desired.tags ?? {}, key);

/**
 * Whether the group's live size stands against the file's. The autoscaler's tag says so outright. Its IAM policy, or
 * its running at all, shows only that it may manage this group: reason enough not to take nodes away, but not to
 * withhold them. `nodegroup scale` always sets the size.
 */
export function autoscalerOwnsSize(
  wanted: DesiredNodeGroup,
  present: LiveNodeGroup,
  { autoscalerRuns, desired }: Situation,
): boolean {
  if (desired.only === "size") return false;
  const grown = present.desiredCapacity > (wanted.desiredCapacity ?? Infinity);
  // EKS makes every managed group known to Cluster Autoscaler, but one with no room between its bounds is not scaled.
  const discovered = autoscalerRuns && present.kind === "managed" && present.minSize < present.maxSize;
  const suspected = discovered || !!wanted.iam?.withAddonPolicies?.autoScaler;
  return hasAutoscalerTag(wanted) || hasAutoscalerTag(present) || (grown && suspected);
}
