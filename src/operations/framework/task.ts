import type { Aws } from "../../aws/clients.ts";
import type { Kube } from "../../kube/client.ts";
import type { Finding } from "../../model/finding.ts";
import type { ClusterIdentity } from "../../model/live.ts";
import type { Extent } from "../../model/turnover.ts";

/** What a task has to remember across a crash. Each kind of task adds optional fields of its own. */
export interface Memo {
  /** What AWS is doing for the task, in words. */
  readonly inAws?: string;
  /** Whether the task may need another call once that has ended. */
  readonly lookAgain?: boolean;
}

/** What a task works on, and the ways to it. */
export interface Reach {
  readonly aws: Aws;
  readonly kube: Kube;
  readonly cluster: ClusterIdentity;
  /** The taskset's id. */
  readonly taskset: string;
  readonly target: string;
  /** Given while the reaper is at work: adds a sentence to the record of what it did. */
  report?(deed: string): void;
}

export interface TaskContext<Input, M extends Memo> extends Reach {
  readonly input: Input;
  /** For AWS's idempotency. It was stored with the taskset, so it is the same after a crash. */
  readonly token: string;
  readonly memo: M;
  /** The taskset's waivers. */
  readonly accepted: readonly string[];
  /** Whether nobody has looked at the task for a while: it is new, or was paused or abandoned. */
  readonly interrupted: boolean;
  readonly now: number;
  /**
   * Replaces the memo, durably. Call it just before each changing call: it throws if another worker has taken over,
   * or if the taskset was cancelled.
   */
  remember(memo: M): Promise<void>;
  /**
   * Says that the work has really got further, as when a pod has left or a node is replaced. It holds the reaper off.
   * A memo that is stored this way does not hasten the next look.
   */
  progress(memo?: M): Promise<void>;
  /**
   * Forecasts a disruptive step. Call it when there is nothing more to wait for, just before the first disturbance.
   * Gives a pause if something has turned up that was not accepted, or else the nodes to drain. A roll that is
   * partly done says what is `left` of it.
   */
  clear(left?: Extent): Promise<Move | { readonly nodes: readonly string[] }>;
  /** Gives nothing once the pods are doing as well as that forecast said. Waits for a while from `since`, then pauses. */
  recover(since: number): Promise<Move | undefined>;
}

/** What work needs that both a task and its reaping do. */
export type Changer = Reach & Pick<TaskContext<unknown, Memo>, "memo" | "remember">;

export type Move =
  | { readonly status: "running"; readonly detail: string }
  | { readonly status: "succeeded"; readonly detail?: string }
  | { readonly status: "failed"; readonly error: string }
  | { readonly status: "skipped"; readonly detail: string }
  | { readonly status: "paused"; readonly reason: string; readonly findings: readonly Finding[] };

/** Looks at the memo and at AWS, and makes the next move. It has to be safe to call again after dying anywhere. */
export type Task<Input, M extends Memo = Memo> = (context: TaskContext<Input, M>) => Promise<Move>;

export const succeeded: Move = { status: "succeeded" };
export const waiting = (detail: string): Move => ({ status: "running", detail });
export const failed = (error: string): Move => ({ status: "failed", error });
