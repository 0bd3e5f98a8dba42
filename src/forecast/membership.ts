import type { Selector } from "../model/pod.ts";
import { labelOf, matches } from "../model/selectors.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Node } from "../model/workloads.ts";
import { GROUP_LABELS } from "./labels.ts";

/** Nodes that are to be taken as one group, whatever AWS and their labels say. */
export interface Selection {
  readonly name: string;
  readonly selector: Selector;
}

/** Which group each node is in: by its instance where AWS was asked, or else by its labels. */
export function membershipOf(
  { cloud }: Pick<Snapshot, "cloud">,
  selection?: Selection,
): (node: Node) => string | undefined {
  const byInstance = new Map(cloud?.groups.flatMap(({ name, instanceIds }) => instanceIds.map((id) => [id, name])));
  return ({ labels, instanceId }) => {
    if (selection && matches(selection.selector, labels)) return selection.name;
    return byInstance.get(instanceId ?? "") ?? GROUP_LABELS.map((key) => labelOf(labels, key)).find(Boolean);
  };
}
