import { tasksetData } from "../../engine/data.ts";
import { planRetry } from "../../engine/retry.ts";
import { carryOut } from "../carry-out.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, end, printResult, show } from "../output.ts";
import { renderTaskset } from "../render/taskset.ts";
import { tellScan } from "../tell-scan.ts";
import { withContext } from "../with-context.ts";

interface Flags extends GlobalFlags {
  readonly accept?: readonly string[];
  readonly yes?: boolean;
}

export function retryCommand(id: string | undefined, flags: Flags): Promise<number> {
  const { output, accept = [], yes } = flags;
  return withContext(flags, async (context) => {
    const { former, plan, doubt } = await planRetry(context, id, tellScan);
    if (!plan) {
      await printResult(output, former, renderTaskset, tasksetData);
      show(process.stderr, former.id, (name) => `Taskset ${name} has succeeded, so there is nothing to retry.`);
      return EXIT.done;
    }
    const terms = { accept: [...former.accepted, ...accept], asks: !!doubt && !yes, doubt, retryOf: former.id };
    return end(output, await carryOut(context, plan, { output, ...terms }));
  });
}
