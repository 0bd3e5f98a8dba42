import { TagResourceCommand, UntagResourceCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { textMapSchema } from "../model/node-change.ts";
import { describeGroup } from "./framework/group-state.ts";
import { mapDifference, unlessEmpty } from "./framework/map-difference.ts";
import { managedPairs, operation, step } from "./framework/operation.ts";
import { succeeded } from "./framework/task.ts";
import { isOwnedOrInherited, tagRefusals } from "./group-rules.ts";

/** Changes the tags of a managed group's EKS object, which takes effect at once. */
export const nodegroupTags = operation({
  id: "nodegroup.tags",
  input: z.object({ set: textMapSchema, remove: z.array(z.string()) }),

  *diff(situation) {
    for (const [wanted, present] of managedPairs(situation)) {
      const { set, remove, changes } = mapDifference("tags", wanted.tags, present.tags, isOwnedOrInherited(situation));
      if (changes.length === 0) continue;
      const resulting = Object.keys({ ...present.tags, ...set }).filter((key) => !remove.includes(key));
      yield* tagRefusals(wanted, set, resulting);
      yield step({
        target: present.name,
        changes,
        input: { set, remove },
        stage: situation.live.version,
        stack: present.stack,
        notes: ["These tags reach the EKS node group only, not its Auto Scaling group or its instances."],
      });
    }
  },

  async task(context) {
    const { aws, input, remember } = context;
    const { nodegroupArn: resourceArn, tags = {} } = await describeGroup(context);
    const { set, remove } = mapDifference("tags", input.set, tags, (key) => !input.remove.includes(key));
    await remember({});
    // Removing first makes room under AWS's limit.
    if (unlessEmpty(remove)) await aws.eks.send(new UntagResourceCommand({ resourceArn, tagKeys: remove }));
    if (unlessEmpty(set)) await aws.eks.send(new TagResourceCommand({ resourceArn, tags: set }));
    return succeeded;
  },
});
