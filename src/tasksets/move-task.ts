import { canonical } from "../model/digest.ts";
import { unlessExpected } from "../model/errors.ts";
import type { GateRecord } from "../model/gate.ts";
import { isActive } from "../model/taskset.ts";
import { failed, type Memo, type Move, succeeded, type TaskContext } from "../operations/framework/task.ts";
import { operationNamed } from "../operations/index.ts";
import { admit, type Passage, recordOutcome, recover } from "./gate.ts";
import type { Lease } from "./lease.ts";
import { acceptedOf, clusterOf, hasFailed, type StoredTask } from "./rows.ts";
import { afterError, type Outcome, streakOf } from "./setbacks.ts";
import { resourceOf, undoGroup } from "./undo.ts";
import { fenced, type Worker } from "./worker.ts";

const [FIRST_POLL_MS, MIN_POLL_MS, MAX_POLL_MS] = [200, 500, 15_000];
/** A task that is this late for its next move, or unable to make it, has left the cluster long enough to change. */
const INTERRUPTION_MS = 30_000;

/** A sixteenth of the time waited so far: an end is seen at most that much late, and a long wait costs few calls. */
const pollDelay = (waitedMs: number): number =>
  waitedMs < MIN_POLL_MS ? FIRST_POLL_MS : Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, waitedMs / 16));

/** Has one running task make its next move, and stores how that went. */
export async function moveTask(worker: Worker, lease: Lease, task: StoredTask): Promise<Move> {
  const { store, aws, kube, gate } = fenced(worker, lease);
  const { clock } = store;
  const { step } = task;
  const operation = operationNamed(step.operation);
  const input = await store.inputOf(task);
  const accepted = acceptedOf(lease.taskset);
  const reach = { aws, kube, cluster: clusterOf(lease.taskset), taskset: lease.taskset.id, target: step.target };
  let { memo, moved_at, gate: record } = task;
  const streak = streakOf(task);
  const began = clock.now();

  const remember = async (next: Memo): Promise<void> => {
    if (canonical(next) !== canonical(memo)) moved_at = clock.now();
    await lease.write([[task.id, { memo: JSON.stringify(next), moved_at }]]);
    memo = next;
  };
  const progress = async (next = memo): Promise<void> => {
    await lease.write([[task.id, { memo: JSON.stringify(next) }]], { progress_at: clock.now() });
    memo = next;
  };
  const keep = async (next: GateRecord): Promise<void> => {
    if (next.doneAt !== record.doneAt) moved_at = clock.now();
    await lease.write([[task.id, { gate: JSON.stringify(next), moved_at }]]);
    record = next;
  };
  const passage = (): Passage => ({ gate, record, accepted, now: clock.now(), keep });

  const clear: TaskContext<unknown, Memo>["clear"] = async (left) => {
    if (!step.disruptive) return { nodes: [] };
    // It may have been waiting for its turn since before the failure.
    const isTooLate = !record.forecast && (await store.tasks(reach.taskset)).some(hasFailed);
    if (isTooLate) return { status: "skipped", detail: "another task failed before this one had disturbed a node" };
    return step.nodes ? admit(passage(), { ...step.nodes, ...left }, moved_at) : { nodes: [] };
  };

  const attempt = async (): Promise<Move> => {
    if (record.doneAt === undefined) {
      const move = await operation.task({
        ...reach,
        input,
        token: task.token,
        memo,
        accepted,
        interrupted: clock.now() - Math.min(task.due_at, streak?.since ?? Infinity) > INTERRUPTION_MS,
        now: clock.now(),
        remember,
        progress,
        clear,
        recover: (since) => recover(passage(), since),
      });
      if (move.status !== "succeeded" || !record.forecast) return move;
      await keep({ ...record, doneAt: clock.now() });
    }
    // Nobody is there to resume a taskset that was left to AWS, and it has no step to protect.
    if (!lease.taskset.detached) return (await recover(passage(), record.doneAt ?? 0)) ?? succeeded;
    await recordOutcome(passage()).catch(unlessExpected);
    return succeeded;
  };
  const setBack = (error: unknown): Outcome => {
    unlessExpected(error);
    return afterError(error, streak, began, clock.now());
  };
  const undo = async (ending: Move): Promise<Outcome> => {
    if (record.forecast) await recordOutcome(passage()).catch(unlessExpected);
    const tasks = (await store.tasks(reach.taskset)).filter((each) => resourceOf(each.step) === resourceOf(step));
    const asFailed = tasks.map((each) => (each.id === task.id ? { ...each, status: "failed" as const } : each));
    const undone =
      operation.undoOf(step) &&
      (await undoGroup(store, asFailed, { id: reach.taskset, cluster: reach.cluster }, async () => reach));
    if (undone?.setback) return setBack(undone.setback);
    return { move: undone?.left && ending.status === "failed" ? failed(`${ending.error} ${undone.left}`) : ending };
  };

  // A task that has failed ends only once its nodes are given back, and has nothing else to do until then.
  const tried: Outcome = task.error
    ? { move: failed(task.error) }
    : await attempt().then((move) => ({ move }), setBack);
  const failure = tried.move.status === "failed" ? tried.move.error : null;
  const outcome = failure || tried.move.status === "skipped" ? await undo(tried.move) : tried;
  const { move } = outcome;

  const now = clock.now();
  const over = !isActive(move.status);
  await lease.write(
    [
      [
        task.id,
        {
          status: move.status,
          detail: ("detail" in move && move.detail) || null,
          error: move.status === "failed" ? move.error : failure,
          streak: outcome.streak ? JSON.stringify(outcome.streak) : null,
          due_at: Math.round(now + (outcome.delayMs ?? pollDelay(now - moved_at))),
          finished_at: over ? now : null,
        },
      ],
    ],
    over ? { progress_at: now } : {},
  );
  return move;
}
