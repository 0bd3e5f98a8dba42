import { isOfDaemonSet, type Pod } from "../pod.ts";
import type { ReadSource } from "../sources.ts";
import { OF_DAEMON_SET, type Standing } from "../standing.ts";
import { companionsOf, unfit } from "./config-maps.ts";
import { annotationOf, contentOf, leftOutOf, loginsOf } from "./content.ts";
import type { Deployment, Draft } from "./hub.ts";
import { idOf, labelsOf, ownerOf } from "./ownership.ts";

/** What a pod wants of the hub. */
export type Wish = { readonly pod: Pod } & (
  | {
      readonly kind: "deployment";
      readonly draft: Draft;
      readonly notes: readonly string[];
      readonly passwords: readonly string[];
    }
  | { readonly kind: "nothing"; readonly standing: Standing }
  /** What it has in the hub stays until the fault is mended. */
  | { readonly kind: "unclear"; readonly fault: string }
);

const DEFAULT_PRIORITY = 10;
const MAX_PRIORITY = 2 ** 31 - 1;

const NOT_FOR_THE_EDGE: Standing = {
  phase: "Pending",
  reason: "NotEdgeDeployment",
  message:
    'This node runs only pods with the annotation isEdgeDeployment: "true". Add it, or keep the pod off the node.',
};

function targetOf(pod: Pod): Pick<Draft, "targetCondition" | "priority"> & { notes: string[] } {
  const targetCondition = annotationOf(pod, "targetCondition");
  if (!targetCondition) {
    throw unfit(
      "The pod has no annotation targetCondition. Add one that names its devices, such as tags.building='b43'.",
    );
  }
  const given = annotationOf(pod, "priority");
  if (given === undefined)
    throw unfit('The pod has no annotation priority. Add one, such as "10": the highest wins a device.');
  if (!/^[+-]?\d+$/.test(given)) {
    const note = `The annotation priority is no whole number, so it counts as ${DEFAULT_PRIORITY}.`;
    return { targetCondition, priority: DEFAULT_PRIORITY, notes: [note] };
  }
  const priority = Number(given);
  if (priority < 0 || priority > MAX_PRIORITY)
    throw unfit(`The annotation priority has to be from 0 to ${MAX_PRIORITY}. Change it.`);
  return { targetCondition, priority, notes: [] };
}

/** A digit for each source: 1 if the deployment has something from it. */
const SOURCES_LABEL = "daytwo-sources";

interface Circumstances {
  readonly read: ReadSource;
  readonly cluster: string;
  readonly runtimeTag: string;
  /** The pod's deployment so far. */
  readonly live?: Deployment;
}

/** It fails as `rejected` if the pod or its ConfigMaps are at fault. */
export async function wishOf(pod: Pod, { read, cluster, runtimeTag, live }: Circumstances): Promise<Wish> {
  if (isOfDaemonSet(pod)) return { pod, kind: "nothing", standing: OF_DAEMON_SET };
  if (annotationOf(pod, "isEdgeDeployment")?.toLowerCase() !== "true") {
    return { pod, kind: "nothing", standing: NOT_FOR_THE_EDGE };
  }
  const { notes, ...aim } = targetOf(pod);
  const companions = await companionsOf(read, pod);
  // A prune, or a slip of the hand, must not send the defaults to a fleet.
  const gone = companions.sources.find(({ exists }, index) => !exists && live?.labels[SOURCES_LABEL]?.[index] === "1");
  if (gone)
    throw unfit(
      `The ${gone.what} has been deleted. Create it again before the pod is replaced, since a new pod would get the defaults.`,
    );
  const used = companions.sources.map(({ isUsed }) => Number(isUsed)).join("");
  for (const [name, logins] of companions.pulls) {
    if (!logins?.length)
      notes.push(`The pull Secret ${name} ${logins ? "has no login for its images" : "does not exist"}.`);
  }
  const leftOut = leftOutOf(pod);
  if (leftOut.length > 0) notes.push(`Devices do not get its ${leftOut.join(", ")}; use createOptions.`);
  const content = contentOf(pod, companions, runtimeTag);
  const id = idOf(ownerOf(pod), content);
  const passwords = Object.values(loginsOf(companions)).flatMap(({ password }) => password ?? []);
  return {
    pod,
    kind: "deployment",
    notes,
    passwords,
    draft: { id, ...aim, labels: { ...labelsOf(cluster, id, pod), [SOURCES_LABEL]: used }, content },
  };
}
