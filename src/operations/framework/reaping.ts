import type { Changer, Memo, Reach } from "./task.ts";

/** What a stalled task turned out to have come to. `reaped` is for one that has neither succeeded nor failed. */
export interface Reaping {
  readonly status: "succeeded" | "failed" | "reaped";
  /** In whole sentences. */
  readonly found: string;
  /** What AWS goes on doing, such as `EKS update 1234`. */
  readonly inAws?: string;
}

/** A task as its last worker left it. */
export interface Stalled<Input, M extends Memo> extends Reach {
  readonly input: Input;
  readonly memo: M;
  readonly startedAt: number;
  readonly now: number;
}

export interface ReapContext<Input, M extends Memo> extends Stalled<Input, M> {
  /** Adds a sentence to the record of what the reaper did. */
  report(deed: string): void;
  /** Runs the operation's own task as far as it gets without a changing call, and tells how that ends. */
  probe(): Promise<Reaping>;
}

/**
 * Reads what really happened, and removes what is half made, but never capacity that runs pods. It waits for nothing,
 * and has to be safe to call again. The operation's `undo` gives the nodes back afterwards.
 */
export type Reap<Input, M extends Memo> = (context: ReapContext<Input, M>) => Promise<Reaping>;

/** When AWS last got further with a task by itself, if it has since a worker looked. It only reads. */
export type LastProgress<Input, M extends Memo> = (context: Stalled<Input, M>) => Promise<number | undefined>;

/** The reaper keeps no memo. Its clients check its lease before each changing call. */
export const changer = (reach: Reach): Changer => ({ ...reach, memo: {}, remember: async () => {} });

/** A probe, whose record begins with what `describe` finds there now. */
export const probing =
  <Input, M extends Memo>(describe: (context: ReapContext<Input, M>) => Promise<string>): Reap<Input, M> =>
  async (context) => {
    const [probed, state] = [await context.probe(), await describe(context)];
    return { ...probed, found: probed.status === "succeeded" ? state : `${state} ${probed.found}` };
  };
