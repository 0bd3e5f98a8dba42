import type { Scan } from "../engine/reaper.ts";
import { show, warn } from "./output.ts";
import { renderTaskset } from "./render/taskset.ts";

/** Tells, on standard error, what the reaper did before a command's own work. */
export function tellScan({ reaped, problems }: Scan): void {
  for (const taskset of reaped) {
    show(process.stderr, taskset, (data, colors) => `${renderTaskset(data, colors, { withNextStep: false })}\n`);
  }
  for (const problem of problems) warn(problem);
}
