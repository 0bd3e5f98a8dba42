import { z } from "zod";
import { textMapSchema } from "../model/node-change.ts";
import { placeOf } from "../model/place.ts";
import { LABEL_PREFIX } from "../model/records.ts";
import { stillToDo } from "./capacity-tags.ts";
import { lackOfRoom, record, unfitTags } from "./cluster/records.ts";
import { describeCluster } from "./cluster/state.ts";
import { mapDifference } from "./framework/map-difference.ts";
import { operation, step } from "./framework/operation.ts";
import { succeeded } from "./framework/task.ts";

const isRafays = (key: string): boolean => key.startsWith("rafay.dev/");

/** Changes Rafay's cluster labels, which have no home in AWS and so are kept as tags on the cluster. */
export const clusterLabels = operation({
  id: "cluster.labels",
  input: z.object({ set: textMapSchema, remove: z.array(z.string()) }),

  *diff(situation) {
    const { desired, live } = situation;
    const labels = mapDifference("labels", desired.labels, live.recorded?.labels ?? {}, isRafays);
    if (labels.changes.length === 0) return;
    const set = Object.fromEntries(Object.entries(labels.set).map(([key, value]) => [LABEL_PREFIX + key, value]));
    const remove = labels.remove.map((key) => LABEL_PREFIX + key);
    const place = placeOf(desired, "labels");
    yield* unfitTags(place, set);
    yield* lackOfRoom(situation, place, Object.keys(set), remove);
    yield step({
      target: live.identity.name,
      changes: labels.changes,
      input: { set, remove },
      stage: live.version,
      stack: live.stack,
      notes: [`Labels are kept as the cluster's tags ${LABEL_PREFIX}KEY. They reach no node.`],
    });
  },

  async task(context) {
    const { set, remove } = stillToDo(context.input, (await describeCluster(context)).tags ?? {});
    await record(context, set, remove);
    return succeeded;
  },
});
