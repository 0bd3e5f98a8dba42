import { resolve } from "node:path";
import { planData } from "../../engine/data.ts";
import { load } from "../../engine/files.ts";
import { plan } from "../../engine/plan.ts";
import { readRequest, sealRequest } from "../../engine/request.ts";
import { isSavedPlan, savePlan } from "../../engine/saved-plan.ts";
import { DaytwoError } from "../../model/errors.ts";
import { stopping, waivers } from "../../model/finding.ts";
import type { PlanOptions } from "../../model/plan.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { EXIT, printResult, show } from "../output.ts";
import { renderPlan } from "../render/plan.ts";
import { renderProblems } from "../render/problems.ts";
import { withContext } from "../with-context.ts";

interface Flags extends GlobalFlags, FileFlags, PlanOptions {
  readonly accept?: readonly string[];
  readonly out?: string;
  readonly detailedExitcode?: boolean;
}

export async function planCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const { out, accept = [] } = flags;
  const files = await load(pathsOf(paths, flags));
  const saved = files.find(isSavedPlan);
  if (saved) {
    throw new DaytwoError(`${saved.name} is a saved plan. Give it to \`daytwo apply\`, which shows it and asks first.`);
  }
  if (out && files.some(({ name }) => resolve(name) === resolve(out))) {
    throw new DaytwoError(`--out would overwrite the cluster file ${out}. Give another name.`);
  }
  const { desired, warnings, request } = readRequest(files, flags);
  show(process.stderr, warnings, renderProblems);

  return withContext(flags, async (context) => {
    const made = await plan(context, desired, flags);
    const refused = made.refusals.length > 0;
    if (out && !refused) {
      // Where there is no key and none can be made, a plan with no secrets is still saved, and only a retry is lost.
      await savePlan(context, { ...made, request: await sealRequest(context, request).catch(() => undefined) }, out);
    }
    await printResult(flags.output, made, renderPlan, planData);
    if (out) {
      show(process.stderr, out, (name) =>
        refused ? `\n${name} was not written.` : `\nSaved. Apply it with: daytwo apply ${name}`,
      );
    }
    if (refused || stopping(made.findings, waivers(accept, made.findings)).length > 0) return EXIT.refused;
    return flags.detailedExitcode && made.steps.length > 0 ? EXIT.pending : EXIT.done;
  });
}
