import { z } from "zod";
import type { LiveSelfManagedGroup } from "../../model/live.ts";
import { textMapSchema } from "../../model/node-change.ts";
import { isOwnedTag, without } from "../../model/ownership.ts";
import { placeOf } from "../../model/place.ts";
import { plural } from "../../model/words.ts";
import { type TagChange, tagCapacity } from "../capacity-tags.ts";
import { mapDifference } from "../framework/map-difference.ts";
import { operation, refuse, selfManagedPairs, step } from "../framework/operation.ts";
import { succeeded, waiting } from "../framework/task.ts";
import { isOwnedOrInherited, tagRefusals } from "../group-rules.ts";
import { groupInput, groupInputOf, plannedGroup } from "./scaling-group.ts";

/** Tools and Kubernetes tell by these whose group it is. The autoscaler's tags are for users to set. */
const identifies = (key: string): boolean => isOwnedTag(key) && !/^(aws:|k8s\.io\/cluster-autoscaler\/)/.test(key);

/** Changes the tags of a self-managed group's Auto Scaling group and instances. No node is replaced. */
export const selfManagedTags = operation({
  id: "nodegroup.tags",
  input: groupInput.extend({ set: textMapSchema, remove: z.array(z.string()) }),

  *diff(situation) {
    const isKept = (key: string): boolean => key === "Name" || isOwnedOrInherited(situation)(key);
    for (const [wanted, present] of selfManagedPairs(situation)) {
      const { set, remove, changes } = mapDifference("tags", wanted.tags, present.tags, isKept);
      if (changes.length === 0) continue;
      for (const key of Object.keys(set).filter(identifies)) {
        const next = Object.hasOwn(present.tags, key) ? `Write ${present.tags[key]}, or remove it.` : "Remove it.";
        yield refuse(placeOf(wanted, `tags.${key}`), `This tag says whose group it is, and is not changed. ${next}`);
      }
      // An instance gets the template's tags too. Auto Scaling, unlike EKS, takes any character.
      const resulting = {
        ...present.machine.tags,
        ...without({ ...present.tags, ...set }, (key) => remove.includes(key)),
      };
      yield* tagRefusals(
        wanted,
        without(set, (key) => !/^aws:/i.test(key)),
        Object.keys(resulting),
      );
      yield step({
        target: present.name,
        changes,
        input: { ...groupInputOf(present), set, remove },
        stage: situation.live.version,
        stack: present.stack,
        notes: reachOf(present, { set, remove }),
      });
    }
  },

  async task(context) {
    const { aws, input, remember } = context;
    const found = await plannedGroup(context);
    if ("status" in found) return found;
    const groupOnly = found.group.Tags?.flatMap(({ Key = [], PropagateAtLaunch }) => (PropagateAtLaunch ? [] : Key));
    const done = await tagCapacity(aws, found.group, input, () => remember({}), groupOnly);
    return done ? succeeded : waiting("an instance went away while it was being tagged");
  },
});

function reachOf({ instances, unpropagatedTags, machine }: LiveSelfManagedGroup, { set, remove }: TagChange): string[] {
  const keys = [...Object.keys(set), ...remove];
  const groupOnly = keys.filter((key) => unpropagatedTags.includes(key));
  const inTemplate = remove.filter((key) => Object.hasOwn(machine.tags ?? {}, key));
  return [
    groupOnly.length < keys.length &&
      `Reaches the Auto Scaling group, its ${plural(instances.length, "running instance")} and future ones. Not volumes or network interfaces.`,
    groupOnly.length > 0 && `Only the Auto Scaling group, which does not pass them on: ${groupOnly.join(", ")}.`,
    inTemplate.length > 0 && `The launch template keeps ${inTemplate.join(", ")}, so new instances still get that.`,
  ].filter((note) => note !== false);
}
