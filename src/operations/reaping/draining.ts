import { isCordonedFor } from "../../kube/cordon.ts";
import { occupantsOf } from "../../kube/occupants.ts";
import type { Size } from "../../model/live.ts";
import { plural, some } from "../../model/words.ts";
import { giveBackNodes, markOf, nodesOf, type WhichGroup } from "../draining/group-nodes.ts";
import type { Resize } from "../draining/resize.ts";
import type { ReapContext, Reaping } from "../framework/reaping.ts";
import type { Memo } from "../framework/task.ts";

/** The undo then lifts the cordons, also of a drain that was done, since nothing will remove its nodes. */
export async function reapDrain(context: ReapContext<WhichGroup & { keep: number }, Memo>): Promise<Reaping> {
  const { kube, target, input } = context;
  const all = await nodesOf(context);
  const cordoned = all.filter((node) => isCordonedFor(node, markOf(context)));
  const pods = await occupantsOf(kube, cordoned);
  const status = pods.length === 0 && all.length - cordoned.length <= input.keep ? "succeeded" : "reaped";
  if (cordoned.length === 0) return { status, found: `No node of ${target} had been cordoned.` };
  const state = pods.length > 0 ? `Still to leave: ${some(pods, 5)}.` : "No pod was left there.";
  return {
    status,
    found: `It had cordoned ${plural(cordoned.length, "node")} of ${target}, and removed none. ${state}`,
  };
}

interface Sizes extends Size {
  readonly instances: number;
}

export async function reapResize(context: ReapContext<WhichGroup & Resize, Memo>, present: Sizes): Promise<Reaping> {
  const { target, input } = context;
  const { desiredCapacity: size, minSize, maxSize, instances } = present;
  const state = `${target} has ${plural(instances, "instance")} and a size of ${size}, within ${minSize} to ${maxSize}.`;
  const probed = await context.probe();
  if (probed.status === "failed") return { ...probed, found: `${state} ${probed.found}` };

  // All that is left of the task may be to give back its turn, which the probe cannot.
  const goal = input.desiredCapacity ?? size;
  const [least, most] = [input.minSize ?? minSize, input.maxSize ?? maxSize];
  const isThere = minSize === least && maxSize === most && size === goal && instances === goal;
  if (probed.status === "succeeded" || (isThere && !probed.inAws)) {
    if (input.shrinks) await giveBackNodes(context);
    return { status: "succeeded", found: state };
  }
  const planned = `${input.desiredCapacity ?? "a size"}, within ${least} to ${most}`;
  return { ...probed, found: `${state} The plan was for ${planned}.` };
}
