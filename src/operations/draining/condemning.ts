import type { V1Node } from "@kubernetes/client-node";
import pLimit from "p-limit";
import { condemn, condemnedUntil, nameOf } from "../../kube/cordon.ts";
import { ServiceError } from "../../model/trouble.ts";
import { givingNotice, type Notice } from "../framework/late-calls.ts";
import type { Reach } from "../framework/task.ts";
import { persistently } from "./group-nodes.ts";

const REMOVALS = /^(TerminateInstance|UpdateAutoScalingGroup|Delete(Nodegroup|AutoScalingGroup|Stack))/;
const NODES_AT_ONCE = 16;

/** Does work that has AWS take cordoned, empty nodes away. None is uncordoned while its call may be on its way. */
export function removing<Context extends Reach, T>(
  context: Context,
  nodes: readonly V1Node[],
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const { kube } = context;
  const limit = pLimit(NODES_AT_ONCE);
  // Even after a failure all are waited for, or a withdrawal could overtake one.
  const markAll = async (timeOf: (node: V1Node) => number | undefined): Promise<(V1Node | undefined)[]> => {
    const marking = nodes.map((node) => limit(() => persistently(() => condemn(kube, node, timeOf(node)))));
    await Promise.allSettled(marking);
    return Promise.all(marking);
  };
  const notice: Notice = {
    of: REMOVALS,
    async post(until) {
      const open = (await markAll(() => until)).find((node) => node && !node.spec?.unschedulable);
      if (open) throw new ServiceError(`${nameOf(open)} has been uncordoned since it was seen empty.`, "busy");
    },
    withdraw: async () => void (await markAll(condemnedUntil)),
  };
  return givingNotice(context, notice, work);
}
