import { WORKLOADS_NOT_READ } from "../../model/finding.ts";
import { hasTrouble } from "../../model/trouble.ts";
import { liftLeftCordons } from "../draining/group-nodes.ts";
import { inTurn, takeTurn, tryToEndTurn } from "../draining/turn.ts";
import type { Memo, Move, Task, TaskContext } from "../framework/task.ts";

// EKS needs nothing of Kubernetes's caller for a roll, so an identity that cannot take the turn goes without it.

/** Gives the context to start the roll with, or a move if that has to wait. */
export async function turnToRoll<Context extends TaskContext<unknown, Memo>>(
  context: Context,
): Promise<Context | Move> {
  try {
    const delay = await takeTurn(context);
    if (delay) return delay;
  } catch (error) {
    if (hasTrouble(error, "denied", "credentials", "rejected", "not-found")) return context;
    if (!hasTrouble(error, "transient")) throw error;
    if (context.accepted.some((waiver) => waiver.startsWith(WORKLOADS_NOT_READ))) return context;
    // If Kubernetes stays out of reach, the forecast pauses the taskset, and says how to go on without it.
    const cleared = await context.clear();
    if ("status" in cleared) return cleared;
    throw error;
  }
  const guarded = inTurn(context);
  await liftLeftCordons({ ...guarded, input: {} }).catch((error: unknown) => {
    if (!hasTrouble(error, "denied")) throw error;
  });
  return guarded;
}

export const endingTurn =
  <Input, M extends Memo>(task: Task<Input, M>): Task<Input, M> =>
  async (context) => {
    const move = await task(context).catch(async (error: unknown) => {
      if (hasTrouble(error, "denied", "rejected", "not-found")) await tryToEndTurn(context);
      throw error;
    });
    if (move.status !== "running") await tryToEndTurn(context);
    return move;
  };
