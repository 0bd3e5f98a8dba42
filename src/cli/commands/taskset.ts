import prettyMs from "pretty-ms";
import { tasksetData } from "../../engine/data.ts";
import { reapTasksets } from "../../engine/reaper.ts";
import {
  cancelTaskset,
  findTaskset,
  listTasksets,
  runTaskset,
  showTaskset,
  watchTaskset,
} from "../../engine/tasksets.ts";
import type { Taskset } from "../../model/taskset.ts";
import type { GlobalFlags } from "../flags.ts";
import { follow } from "../follow.ts";
import { EXIT, end, printResult, type Render } from "../output.ts";
import { renderTaskset, renderTasksets } from "../render/taskset.ts";
import { tellScan } from "../tell-scan.ts";
import { withContext } from "../with-context.ts";

export async function listCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  await printResult(flags.output, await withContext(flags, listTasksets), renderTasksets, (all) =>
    all.map(tasksetData),
  );
  return EXIT.done;
}

export async function showCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  await printResult(
    flags.output,
    await withContext(flags, (context) => showTaskset(context, id)),
    renderTaskset,
    tasksetData,
  );
  return EXIT.done;
}

export function cancelCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  return withContext(flags, async (context) => {
    const cancelled = await cancelTaskset(context, id);
    // Stopping a taskset is urgent, so for once the reaper comes second.
    tellScan(await reapTasksets(context));
    await printResult(flags.output, cancelled, renderTaskset, tasksetData);
    return EXIT.done;
  });
}

export function reapCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  return withContext(flags, async (context) => {
    const { reaped, problems } = await reapTasksets(context);
    const none =
      problems.length > 0
        ? ""
        : `No taskset has gone ${prettyMs(context.expiryMs, { verbose: true })} without progress.`;
    const render: Render<readonly Taskset[]> = (all, colors) =>
      all.map((taskset) => renderTaskset(taskset, colors)).join("\n\n") || none;
    await printResult(flags.output, reaped, render, (all) => all.map(tasksetData));
    tellScan({ reaped: [], problems });
    return problems.length > 0 ? EXIT.failed : EXIT.done;
  });
}

export function watchCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  const { output } = flags;
  return withContext(flags, async (context) =>
    end(output, await follow(output, (run) => watchTaskset(context, id, run))),
  );
}

export function resumeCommand(
  id: string | undefined,
  flags: GlobalFlags & { accept?: readonly string[] },
): Promise<number> {
  const { output, accept } = flags;
  return withContext(flags, async (context) => {
    const { id: chosen } = await findTaskset(context, id);
    tellScan(await reapTasksets(context, { except: chosen }));
    return end(output, await follow(output, (run) => runTaskset(context, chosen, { ...run, accept })));
  });
}
