import { tasksetData } from "../../engine/data.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printResult } from "../output.ts";
import { renderHistory } from "../render/history.ts";
import { withTasksets } from "../with-venue.ts";

interface Flags extends GlobalFlags {
  readonly cluster?: string;
  /** In milliseconds before now. */
  readonly since?: number;
}

export async function historyCommand(_: undefined, flags: Flags): Promise<number> {
  const { output, cluster, region, account } = flags;
  const since = flags.since === undefined ? undefined : Date.now() - flags.since;
  const tasksets = await withTasksets(flags, (all) => all.list({ cluster, region, account, since }));
  await printResult(output, tasksets, renderHistory, (all) => all.map(tasksetData));
  return EXIT.done;
}
