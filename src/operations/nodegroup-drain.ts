import { z } from "zod";
import { nameOf } from "../kube/cordon.ts";
import type { LiveManagedGroup } from "../model/live.ts";
import type { NodeChange } from "../model/node-change.ts";
import { departureStage, drainSettingsOf, prunedGroups, sizeOf } from "./draining/departures.ts";
import { drainSettingsSchema, type EmptyingMemo, emptyNodes, recovery } from "./draining/empty-nodes.ts";
import { giveBackNodes, machinesOf, takeNodes } from "./draining/group-nodes.ts";
import { managedPairs, type Outcome, operation, step } from "./framework/operation.ts";
import { failed, succeeded, waiting } from "./framework/task.ts";

const input = drainSettingsSchema.extend({ keep: z.number() });
type Input = z.infer<typeof input>;

interface DrainMemo extends EmptyingMemo {
  readonly emptied?: readonly string[];
}

/** Cordons and empties the nodes that a scale-down or a deletion is about to remove. It removes none itself. */
export const nodegroupDrain = operation<Input, DrainMemo>({
  id: "nodegroup.drain",
  input,

  *diff(situation) {
    const settings = drainSettingsOf(situation.options);
    const drain = (
      { name, desiredCapacity, instances }: LiveManagedGroup,
      keep: number,
      nodes: NodeChange,
    ): Outcome<Input>[] => {
      const size = Math.max(desiredCapacity, instances.length);
      const changes = [{ field: "nodes", from: `${size - keep} of ${size}` }];
      const stage = departureStage(situation);
      const draft = {
        target: name,
        changes,
        input: { ...settings, keep },
        nodes,
        stage,
        disruptive: true,
        needsWorker: true,
      };
      return size > keep ? [step({ ...draft, awaits: ["capacity", "network"] })] : [];
    };
    const { force } = settings;
    for (const [wanted, present] of managedPairs(situation)) {
      const { goal: desired } = sizeOf(wanted, present, situation);
      if (desired < present.desiredCapacity)
        yield* drain(present, desired, { kind: "scale", group: present.name, desired, force });
    }
    for (const present of prunedGroups(situation))
      yield* drain(present, 0, { kind: "delete", group: present.name, force });
  },

  async task(context) {
    const { target, input, chosen, memo, remember } = context;
    const all = (await machinesOf(context)).flatMap(({ node }) => node ?? []);
    const nodes = input.keep === 0 ? all : all.filter((node) => chosen.includes(nameOf(node)));
    if (all.length - nodes.length > input.keep) {
      return failed(
        `${target} has ${all.length} nodes, and the forecast did not choose enough of them to drain. Plan again.`,
      );
    }
    if (nodes.length === 0) return succeeded;
    const turn = await takeNodes(context, nodes);
    if (turn) return turn;

    const { emptied = [] } = memo;
    const [next] = nodes
      .map(nameOf)
      .filter((name) => !emptied.includes(name))
      .sort();
    if (!next) return succeeded;
    const afterAnother = memo.emptying?.nodes !== next;
    const move = (afterAnother ? await recovery(context) : undefined) ?? (await emptyNodes(context, [next], input));
    const count = `node ${emptied.length + 1} of ${nodes.length}`;
    if (move) return move.status === "running" ? waiting(`${count}: ${move.detail}`) : move;
    await remember({ ...memo, emptied: [...emptied, next] });
    return emptied.length + 1 < nodes.length ? waiting(`${count}: ${next} is empty`) : succeeded;
  },

  undo: giveBackNodes,
});
