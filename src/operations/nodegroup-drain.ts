import { z } from "zod";
import { describeScalingGroup } from "../aws/scaling-groups.ts";
import { nameOf } from "../kube/cordon.ts";
import type { LiveNodeGroup } from "../model/live.ts";
import type { NodeChange } from "../model/node-change.ts";
import { buysBoth, mixIn, onDemandOf } from "../model/roll-record.ts";
import { unlessMissing } from "../model/trouble.ts";
import { departureStage, drainSettingsOf, prunedGroups, sizeOf } from "./draining/departures.ts";
import { drainSettingsSchema, type EmptyingMemo, emptyNodes } from "./draining/empty-nodes.ts";
import {
  cordonAll,
  giveBackNodes,
  isLeftByAnother,
  markOf,
  nodesOf,
  takeOverMachines,
  uncordonAll,
  unlessMadeAnew,
  whichGroup,
  whichGroupSchema,
} from "./draining/group-nodes.ts";
import { awaitRolls, inTurn, keepTurn, takeTurn } from "./draining/turn.ts";
import { describeGroup } from "./framework/group-state.ts";
import {
  managedPairs,
  type Outcome,
  operation,
  type Situation,
  selfManagedPairs,
  step,
} from "./framework/operation.ts";
import { failed, type Move, succeeded, type TaskContext, waiting } from "./framework/task.ts";
import { reapDrain } from "./reaping/draining.ts";

const input = drainSettingsSchema.extend({
  /** How many nodes stay, and the most that the plan showed going. */
  keep: z.number(),
  most: z.number(),
  parallel: z.number(),
  ...whichGroupSchema.shape,
});
type Input = z.infer<typeof input>;

interface DrainMemo extends EmptyingMemo {
  /** The nodes that the forecast has cleared, in the order in which they are drained. */
  readonly chosen?: readonly string[];
  readonly emptied?: number;
  /** When the last of those came empty, until its pods have recovered. */
  readonly emptiedAt?: number;
}

type Context = TaskContext<Input, DrainMemo>;

/** Cordons and empties the nodes that a scale-down or a deletion is about to remove. It removes none itself. */
export const nodegroupDrain = operation<Input, DrainMemo>({
  id: "nodegroup.drain",
  input,

  *diff(situation) {
    const { force } = drainSettingsOf(situation.options);
    for (const [wanted, present] of [...managedPairs(situation), ...selfManagedPairs(situation)]) {
      const { goal: desired } = sizeOf(wanted, present, situation);
      if (desired >= present.desiredCapacity) continue;
      yield* drainOf(
        present,
        desired,
        { kind: "scale", group: present.name, desired, force, keep: onDemandKept(present, desired) },
        situation,
      );
    }
    for (const present of [...prunedGroups(situation), ...prunedGroups(situation, "self-managed")]) {
      yield* drainOf(present, 0, { kind: "delete", group: present.name, force }, situation);
    }
  },

  async task(context) {
    const { memo, interrupted, remember } = context;
    if (memo.chosen && !interrupted && (await keepTurn(context))) return goOn(inTurn(context), memo.chosen);
    // Anything may have happened meanwhile, so it begins again with a new forecast. Empty nodes take no time.
    await remember({});
    const chosen = await choose({ ...context, memo: {} });
    if (!Array.isArray(chosen)) return chosen;
    await remember({ chosen });
    return goOn(inTurn({ ...context, memo: { chosen } }), chosen);
  },

  reap: reapDrain,
  undo: giveBackNodes,
});

/** The instances that make up the On-Demand share of a group that buys both kinds, at its new size. */
function onDemandKept(group: LiveNodeGroup, size: number): string[] | undefined {
  if (group.kind === "managed" || !buysBoth(mixIn(group.instancesDistribution))) return undefined;
  const share = onDemandOf(mixIn(group.instancesDistribution), size);
  return group.instances.flatMap(({ id, spot }) => (spot ? [] : id)).slice(0, share);
}

function* drainOf(
  group: LiveNodeGroup,
  keep: number,
  nodes: NodeChange,
  situation: Situation,
): Generator<Outcome<Input>> {
  const { name, desiredCapacity, instances } = group;
  const { options } = situation;
  const most = Math.max(desiredCapacity, instances.length) - keep;
  if (most <= 0 || (group.kind === "managed" && group.status === "DELETING")) return;
  yield step({
    target: name,
    changes: [{ field: "nodes", from: `${Math.max(0, instances.length - keep)} of ${instances.length}` }],
    input: { ...drainSettingsOf(options), keep, most, parallel: options.parallel ?? 1, ...whichGroup(group) },
    nodes,
    stage: departureStage(situation),
    // A new placement may be what takes pods off a group that goes.
    awaits: ["capacity", "network", ...(nodes.kind === "delete" ? (["blueprint"] as const) : [])],
    disruptive: true,
    needsWorker: true,
  });
}

/** Gives a move while EKS is moving pods, or if the group is not the one that was planned for. */
async function obstacleTo(context: Context): Promise<Move | undefined> {
  const { target, input } = context;
  const { scalingGroupName } = input;
  const group = scalingGroupName ? undefined : await unlessMissing(describeGroup(context));
  const scalingGroup = scalingGroupName ? await describeScalingGroup(context.aws, scalingGroupName) : undefined;
  const another = unlessMadeAnew(group ?? scalingGroup, input.createdAt);
  if (another) return another;
  // Whoever began a deletion, the pods can no longer hold it up.
  if (group?.status === "DELETING") return succeeded;
  if (/^(UPDAT|CREAT)ING$/.test(group?.status ?? "")) return waiting(`waiting for the update of ${target}`);
  return awaitRolls(context, input.parallel);
}

/** Waits until nothing else is moving pods, and then has the forecast say which nodes go. */
async function choose(outer: Context): Promise<string[] | Move> {
  const { target, input } = outer;
  const before = await obstacleTo(outer);
  if (before) return before;
  const seen = await nodesOf(outer);
  if (seen.length <= input.keep && !seen.some((node) => isLeftByAnother(node, markOf(outer)))) return [];
  const delay = (await takeTurn(outer)) ?? (await obstacleTo(outer));
  if (delay) return delay;

  const context = inTurn(outer);
  const all = (await takeOverMachines(context)).flatMap(({ node }) => node ?? []);
  if (all.length <= input.keep) return giveBackNodes(outer).then(() => []);
  if (input.keep > 0 && all.length - input.keep > input.most) {
    return failed(
      `${target} has grown to ${all.length} nodes since the plan, and no more are drained than it showed. Plan again.`,
    );
  }
  const cleared = await context.clear();
  if ("status" in cleared) return cleared;
  const chosen = all.filter((node) => input.keep === 0 || cleared.nodes.includes(nameOf(node)));
  if (all.length - chosen.length > input.keep) {
    return failed(`The forecast could not tell which nodes of ${target} to drain. Plan again.`);
  }
  await uncordonAll(
    context,
    all.filter((node) => !chosen.includes(node)),
    markOf(context),
  );
  return chosen.map(nameOf).sort();
}

/** Empties one node after another, and lets each one's pods recover before the next takes their siblings. */
async function goOn(context: Context, chosen: readonly string[]): Promise<Move> {
  const { input, memo, now, remember } = context;
  const { emptied = 0, emptiedAt } = memo;
  if (chosen.length === 0) return succeeded;
  const all = await nodesOf(context);
  await cordonAll(
    context,
    all.filter((node) => chosen.includes(nameOf(node))),
  );

  const at = (place: number, move: Move): Move =>
    move.status === "running" ? waiting(`node ${place} of ${chosen.length}: ${move.detail}`) : move;
  const recovery = emptiedAt === undefined ? undefined : await context.recover(emptiedAt);
  if (recovery) return at(emptied, recovery);
  const next = chosen[emptied];
  if (!next) return succeeded;
  // A roll that has begun without the Lease is seen here, before the next node.
  const obstacle = emptiedAt === undefined ? undefined : await obstacleTo(context);
  if (obstacle) return remember({}).then(() => obstacle);
  const recovered: DrainMemo = { ...memo, emptiedAt: undefined };
  const move = await emptyNodes({ ...context, memo: recovered }, [next], input);
  if (move) return at(emptied + 1, move);
  await remember({ chosen, emptied: emptied + 1, emptiedAt: now });
  return at(emptied + 1, waiting(`${next} is empty`));
}
