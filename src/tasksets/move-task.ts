import type { Aws } from "../aws/clients.ts";
import { canonical } from "../model/digest.ts";
import { DaytwoError } from "../model/errors.ts";
import { hasTrouble } from "../model/trouble.ts";
import { failed, type Memo, type Move, waiting } from "../operations/framework/task.ts";
import { operationNamed } from "../operations/index.ts";
import type { Lease } from "./lease.ts";
import { acceptedOf, clusterOf, type StoredTask } from "./rows.ts";
import type { Store } from "./store.ts";

const MIN_POLL_MS = 200;
const MAX_POLL_MS = 15_000;

/** A tenth of the time waited so far: an end is seen at most that much late, and a long wait costs few calls. */
const pollDelay = (waitedMs: number): number => Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, waitedMs / 10));

/** Has one running task make its next move, and stores how that went. */
export async function moveTask(store: Store, lease: Lease, aws: Aws, task: StoredTask): Promise<Move> {
  const { clock } = store;
  const operation = operationNamed(task.step.operation);
  const input = await store.inputOf(task);
  let { memo, moved_at } = task;
  let backOff = 1;

  const remember = async (next: Memo): Promise<void> => {
    if (canonical(next) !== canonical(memo)) moved_at = clock.now();
    await lease.write([[task.id, { memo: JSON.stringify(next), moved_at }]]);
    memo = next;
  };
  const move = await operation
    .task({
      aws,
      cluster: clusterOf(lease.taskset),
      target: task.step.target,
      input,
      token: task.token,
      memo,
      accepted: acceptedOf(lease.taskset),
      now: clock.now(),
      remember,
    })
    .catch((error: unknown) => {
      backOff = 2 + Math.random() * 2;
      return moveAfter(error, memo);
    });

  const now = clock.now();
  const over = move.status === "succeeded" || move.status === "failed";
  await lease.write([
    [
      task.id,
      {
        status: move.status,
        detail: move.status === "running" ? move.detail : null,
        error: move.status === "failed" ? move.error : null,
        due_at: Math.round(now + pollDelay(now - moved_at) * backOff),
        finished_at: over ? now : null,
      },
    ],
  ]);
  return move;
}

/** A call that failed is not a task that failed, unless AWS has really said no to the task. */
function moveAfter(error: unknown, { inAws }: Memo): Move {
  // A lost lease, a full disk or a bug says nothing about the task, which stays as it is.
  if (!(error instanceof DaytwoError)) throw error;
  const { message } = error;
  if (hasTrouble(error, "transient", "busy")) return waiting(`will try again. ${message}`);
  const cannotSee = inAws !== undefined && !hasTrouble(error, "not-found");
  if (cannotSee || hasTrouble(error, "credentials")) {
    return { status: "paused", reason: inAws ? `${message} Meanwhile ${inAws} goes on.` : message, findings: [] };
  }
  return failed(message);
}
