import { tasksetData } from "../../engine/data.ts";
import { carryOut } from "../carry-out.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, end, printResult, show } from "../output.ts";
import { renderTaskset } from "../render/taskset.ts";
import { withPlanner } from "../with-venue.ts";

interface Flags extends GlobalFlags {
  readonly accept?: readonly string[];
  readonly yes?: boolean;
}

export function retryCommand(id: string | undefined, flags: Flags): Promise<number> {
  const { output, accept = [], yes } = flags;
  return withPlanner(flags, async (planner) => {
    const { former, proposal, doubt } = await planner.proposeRetry(id);
    if (!proposal) {
      await printResult(output, former, renderTaskset, tasksetData);
      show(process.stderr, former.id, (name) => `Taskset ${name} has succeeded, so there is nothing to retry.`);
      return EXIT.done;
    }
    const terms = { accept: [...former.accepted, ...accept], asks: !!doubt && !yes, doubt };
    return end(output, await carryOut(proposal, { output, ...terms }));
  });
}
