import { type Finding, workloadsNotRead } from "../../model/finding.ts";
import type { NodeChange } from "../../model/node-change.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { plural } from "../../model/words.ts";
import type { Node } from "../../model/workloads.ts";

/** What is missing from a snapshot as a whole. */
export function gapsIn(
  { workloads, cloud }: Snapshot,
  changes: readonly NodeChange[],
  groupOf: (node: Node) => string | undefined,
): Finding[] {
  const { unread, nodes } = workloads;
  if (unread[0]) {
    return [
      workloadsNotRead(
        unread.map(({ resource }) => resource),
        unread[0].reason,
      ),
    ];
  }
  const seen = new Set(nodes.map(groupOf));
  const drained = new Set(
    changes.flatMap((change) =>
      ["roll", "delete", "replace"].includes(change.kind) && "group" in change ? change.group : [],
    ),
  );
  return (cloud?.groups ?? [])
    .filter(({ name, instanceIds }) => drained.has(name) && instanceIds.length > 0 && !seen.has(name))
    .map(({ name, instanceIds }) => ({
      code: "nodes-not-seen",
      severity: "unknown",
      objects: [name],
      message: `${name} has ${plural(instanceIds.length, "instance")}, but none of them is a node of the cluster.`,
      fix: "Find out why they have not joined, since new ones may not either.",
    }));
}
