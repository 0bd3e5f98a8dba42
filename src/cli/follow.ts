import type { RunOptions } from "../engine/tasksets.ts";
import type { Taskset } from "../model/taskset.ts";
import { EXIT, type OutputFormat, printResult, show } from "./output.ts";
import { startProgress } from "./progress.ts";
import { renderTaskset, tasksetData } from "./render/taskset.ts";
import { STOP_SIGNALS } from "./signals.ts";

/** Shows the progress of some work on a taskset, lets Ctrl-C stop it, prints how it stands and gives the exit code. */
export async function follow(format: OutputFormat, work: (options: RunOptions) => Promise<Taskset>): Promise<number> {
  const stop = new AbortController();
  const progress = startProgress();
  // npm and the terminal may each deliver the same Ctrl-C, so a second one must not be fatal either.
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
  const taskset = await work({ signal: stop.signal, onProgress: progress.update }).finally(progress.end);

  printResult(format, taskset, renderTaskset, tasksetData);
  const noneFailed = taskset.tasks.every(({ status }) => status !== "failed");
  const handedOver = taskset.detached && taskset.status === "running" && noneFailed && !stop.signal.aborted;
  if (taskset.status === "succeeded" || handedOver) return EXIT.done;
  // Whoever reads the data is a script. A person reading the log still needs to know how to go on.
  if (format !== "table") show(process.stderr, taskset, renderTaskset);
  return taskset.status === "paused" && taskset.findings.length > 0 ? EXIT.refused : EXIT.failed;
}
