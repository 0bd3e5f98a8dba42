import { cancelTaskset, listTasksets, runTaskset, showTaskset, watchTaskset } from "../../engine/tasksets.ts";
import type { GlobalFlags } from "../flags.ts";
import { follow } from "../follow.ts";
import { EXIT, printResult } from "../output.ts";
import { renderTaskset, renderTasksets, tasksetData } from "../render/taskset.ts";
import { withContext } from "../with-context.ts";

export async function listCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  printResult(flags.output, await withContext(flags, listTasksets), renderTasksets, (all) => all.map(tasksetData));
  return EXIT.done;
}

export async function showCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  printResult(
    flags.output,
    await withContext(flags, (context) => showTaskset(context, id)),
    renderTaskset,
    tasksetData,
  );
  return EXIT.done;
}

export async function cancelCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  printResult(
    flags.output,
    await withContext(flags, (context) => cancelTaskset(context, id)),
    renderTaskset,
    tasksetData,
  );
  return EXIT.done;
}

export function watchCommand(id: string | undefined, flags: GlobalFlags): Promise<number> {
  return withContext(flags, (context) => follow(flags.output, (run) => watchTaskset(context, id, run)));
}

export function resumeCommand(
  id: string | undefined,
  flags: GlobalFlags & { accept?: readonly string[] },
): Promise<number> {
  const { output, accept } = flags;
  return withContext(flags, (context) => follow(output, (run) => runTaskset(context, id, { ...run, accept })));
}
