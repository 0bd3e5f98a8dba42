import { changed } from "../forecast/changes/configure.ts";
import { nodeFrom } from "../forecast/changes/new-nodes.ts";
import { membershipOf } from "../forecast/membership.ts";
import type { Course } from "../model/blueprint/course.ts";
import { ANYWHERE, isSamePlacement, type Placement } from "../model/blueprint/placement.ts";
import { isSelected, satisfies, untolerated } from "../model/blueprint/suitable-nodes.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { groupBy } from "../model/maps.ts";
import type { GroupDefinition, NodeChange } from "../model/node-change.ts";
import { placeOf } from "../model/place.ts";
import type { Plan } from "../model/plan.ts";
import { showTaint } from "../model/selectors.ts";
import type { CloudFacts } from "../model/snapshot.ts";
import { some } from "../model/words.ts";
import type { Node } from "../model/workloads.ts";
import { stepsUpToSync } from "./after-sync.ts";
import { changesOf } from "./with-forecast.ts";

/** One node of each kind that a group may launch. Labels that were put on its present nodes by hand are not there. */
function launchedBy(
  definition: GroupDefinition | undefined,
  cloud: CloudFacts | undefined,
  present: readonly Node[],
): readonly Node[] {
  const nodes = definition?.instanceTypes.flatMap((typeName) =>
    definition.subnets.flatMap((id) => {
      const [type, subnet] = [cloud?.instanceTypes[typeName], cloud?.subnets[id]];
      return type && subnet
        ? [nodeFrom({ ...subnet, name: "new", definition, typeName, type, sibling: present[0] })]
        : [];
    }),
  );
  return nodes?.length ? nodes : present;
}

/** The kinds of node that there are after some changes. Undefined if a new group's cannot be told. */
function nodesAfter(
  nodes: readonly Node[],
  cloud: CloudFacts | undefined,
  changes: readonly NodeChange[],
): Node[] | undefined {
  const groups: Map<string | undefined, readonly Node[]> = groupBy(nodes, membershipOf({ cloud }));
  const definitions = new Map(cloud?.groups.map((group) => [group.name, group]));
  for (const change of changes) {
    if (!("group" in change)) continue;
    const { group } = change;
    const present = groups.get(group) ?? [];
    const given = "definition" in change ? change.definition : undefined;
    const definition = given ?? definitions.get(group);
    if (definition)
      definitions.set(
        group,
        change.kind === "configure" ? { ...definition, ...changed(definition, change) } : definition,
      );

    if (change.kind === "configure")
      groups.set(
        group,
        present.map((node) => ({ ...node, ...changed(node, change) })),
      );
    else if (
      change.kind === "delete" ||
      (change.kind === "scale" ? change.desired : (given?.size ?? present.length)) === 0
    ) {
      groups.delete(group);
    } else if (change.kind !== "scale" || present.length === 0) {
      const launched = launchedBy(definition, cloud, present);
      if (present.length === 0 && (launched.length === 0 || definition?.opaque)) return undefined;
      groups.set(group, launched);
    }
  }
  return [...groups.values()].flat();
}

function whyNone(placement: Placement, nodes: readonly Node[]): string {
  const selector = Object.entries(placement.nodeSelector)
    .map((pair) => pair.join("="))
    .join(", ");
  const selected = nodes.filter((node) => isSelected(placement, node));
  if (selected.length === 0) {
    return selector
      ? `none has the labels ${selector}. Correct nodeSelector, or give a node group those labels.`
      : "there are no nodes. Add a node group.";
  }
  const taints = some(new Set(selected.flatMap((node) => untolerated(placement, node).map(showTaint))));
  return `each${selector && ` with ${selector}`} has a taint that it does not tolerate: ${taints}. Add a toleration, or remove the taint.`;
}

/** Refuses a plan that leaves the blueprint's workloads no node, whether by placing them or by changing the nodes. */
export function withPlacementChecked(
  plan: Plan,
  desired: DesiredCluster,
  { from, to, definition, action }: Course,
  cloud: CloudFacts | undefined,
  nodes: readonly Node[] | undefined,
): Plan {
  const { placement } = to;
  const isSynced = action !== "none";
  const hasWorkloads = isSynced ? !!definition?.addons.length : !!from.digest || !!definition?.addons.length;
  if (!nodes || !hasWorkloads || isSamePlacement(placement, ANYWHERE)) return plan;
  const suits = (node: Node): boolean => satisfies(placement, node);
  const refused = (message: string): Plan => ({
    ...plan,
    refusals: [...plan.refusals, { ...placeOf(desired, "placement"), message }],
  });
  const after = nodesAfter(nodes, cloud, changesOf(plan));
  const hadOne = nodes.some(suits);
  if (after && !after.some(suits) && (isSynced || hadOne)) {
    const lead = hadOne ? "After this plan's changes to node groups, no node would satisfy" : "No node satisfies";
    return refused(`${lead} the placement of the blueprint's workloads: ${whyNone(placement, after)}`);
  }
  const earlier = changesOf({ ...plan, steps: stepsUpToSync(plan) });
  if (!isSynced || nodesAfter(nodes, cloud, earlier)?.some(suits) !== false) return plan;
  return refused(
    "The nodes that satisfy this come with a roll or a replacement, which waits for the blueprint. Apply the change to the node group first.",
  );
}
