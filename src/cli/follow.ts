import { tasksetData } from "../engine/data.ts";
import type { TasksetData } from "../model/data.ts";
import { isMoving, type Taskset } from "../model/taskset.ts";
import { type Ending, EXIT, type OutputFormat, show, warn } from "./output.ts";
import { startProgress } from "./progress.ts";
import { renderTaskset } from "./render/taskset.ts";
import { interruptibly } from "./signals.ts";

export interface Following {
  /** Ctrl-C. */
  readonly signal: AbortSignal;
  readonly onProgress?: (taskset: Taskset) => void;
  /** Warns, without harm to the progress that is being drawn. */
  readonly onNote: (message: string) => void;
}

export type Work = (following: Following) => Promise<Taskset>;

/** Shows the progress of some work on a taskset, lets Ctrl-C stop it, and tells people how it stands. */
export function follow(format: OutputFormat, work: Work, quiet = false): Promise<Ending<TasksetData>> {
  return interruptibly(async (signal) => {
    const progress = quiet ? undefined : startProgress();
    const onNote = (message: string): void => {
      progress?.clear();
      warn(message);
    };
    const taskset = await work({ signal, onProgress: progress?.update, onNote }).finally(progress?.clear);

    const noneFailed = taskset.tasks.every(({ status }) => status !== "failed");
    const handedOver = taskset.detached && isMoving(taskset.status) && noneFailed && !signal.aborted;
    const isDone = taskset.status === "succeeded" || handedOver;
    if (format === "table") show(process.stdout, taskset, renderTaskset);
    // Whoever reads the data is a script. A person reading the log still needs to know how to go on.
    else if (!isDone) show(process.stderr, taskset, renderTaskset);
    const isStopped = taskset.status === "paused" && taskset.findings.length > 0;
    return { code: isDone ? EXIT.done : isStopped ? EXIT.refused : EXIT.failed, data: tasksetData(taskset) };
  });
}
