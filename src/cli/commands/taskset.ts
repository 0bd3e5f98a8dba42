import prettyMs from "pretty-ms";
import { tasksetData } from "../../engine/data.ts";
import type { Taskset } from "../../model/taskset.ts";
import type { GlobalFlags } from "../flags.ts";
import { follow } from "../follow.ts";
import { EXIT, end, printResult, type Render } from "../output.ts";
import { renderTaskset, renderTasksets } from "../render/taskset.ts";
import { tellScan } from "../tell-scan.ts";
import { withTasksets } from "../with-venue.ts";

export async function listCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  const found = await withTasksets(flags, (tasksets) => tasksets.list());
  await printResult(flags.output, found, renderTasksets, (all) => all.map(tasksetData));
  return EXIT.done;
}

export async function showCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  const found = await withTasksets(flags, (tasksets) => tasksets.show(id));
  await printResult(flags.output, found, renderTaskset, tasksetData);
  return EXIT.done;
}

export async function cancelCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  const cancelled = await withTasksets(flags, (tasksets) => tasksets.cancel(id));
  await printResult(flags.output, cancelled, renderTaskset, tasksetData);
  return EXIT.done;
}

export async function reapCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  const { reaped, problems, expiry } = await withTasksets(flags, (tasksets) => tasksets.reap());
  const none =
    problems.length > 0 ? "" : `No taskset has gone ${prettyMs(expiry, { verbose: true })} without progress.`;
  const render: Render<readonly Taskset[]> = (all, colors) =>
    all.map((taskset) => renderTaskset(taskset, colors)).join("\n\n") || none;
  await printResult(flags.output, reaped, render, (all) => all.map(tasksetData));
  tellScan({ reaped: [], problems });
  return problems.length > 0 ? EXIT.failed : EXIT.done;
}

export function watchCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  const { output } = flags;
  return withTasksets(flags, async (tasksets) =>
    end(output, await follow(output, (following) => tasksets.watch(id, following))),
  );
}

export function resumeCommand(
  id: string | undefined,
  flags: GlobalFlags & { accept?: readonly string[] },
): Promise<number> {
  const { output, accept = [] } = flags;
  return withTasksets(flags, async (tasksets) => end(output, await follow(output, await tasksets.resume(id, accept))));
}
