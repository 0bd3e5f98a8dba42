import { hasTrouble } from "../../model/trouble.ts";
import { type Memo, type Move, type TaskContext, waiting } from "../framework/task.ts";

/** After this long, a complaint that something new does not exist is taken as final. */
const PROPAGATION_MS = 2 * 60_000;
const NOT_SEEN_YET = [
  /^eks:CreateNodegroup .*(role|launch ?template.*not (exist|found))/i,
  /^eks:CreateAccessEntry .*invalid principal/i,
  /^autoscaling:CreateAutoScalingGroup .*(instance ?profile|specified launch template.*not exist)/i,
];

export interface PropagationMemo extends Memo {
  /** When AWS first did not see what was just made. */
  readonly unseenSince?: number;
}

export const propagating: Move = waiting("waiting for AWS to show the new role and launch template everywhere");

/** Waits for a while if the error is that one service does not see yet what another has made. Otherwise throws it. */
export async function awaitPropagation<M extends PropagationMemo>(
  { now, remember }: TaskContext<unknown, M>,
  memo: M,
  error: unknown,
): Promise<Move> {
  const unseen =
    hasTrouble(error, "not-found") ||
    (hasTrouble(error, "rejected") && NOT_SEEN_YET.some((pattern) => pattern.test(error.message)));
  const { unseenSince = now } = memo;
  if (!unseen || now - unseenSince > PROPAGATION_MS) throw error;
  await remember({ ...memo, unseenSince });
  return propagating;
}
