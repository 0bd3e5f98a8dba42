import { assertFree } from "../../engine/apply.ts";
import type { Context } from "../../engine/context.ts";
import { type InputFile, load } from "../../engine/files.ts";
import { plan, refreshed } from "../../engine/plan.ts";
import { readRequest, sealRequest } from "../../engine/request.ts";
import { isSavedPlan, openPlan } from "../../engine/saved-plan.ts";
import { DaytwoError } from "../../model/errors.ts";
import type { Plan, PlanOptions } from "../../model/plan.ts";
import { carryOut } from "../carry-out.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { end, show } from "../output.ts";
import { renderProblems } from "../render/problems.ts";
import { tellScan } from "../tell-scan.ts";
import { withContext } from "../with-context.ts";

interface Flags extends GlobalFlags, FileFlags, PlanOptions {
  readonly accept?: readonly string[];
  readonly yes?: boolean;
  readonly wait: boolean;
}

export async function applyCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const files = await load(pathsOf(paths, flags));
  const { output, accept, yes, wait } = flags;
  return withContext(flags, async (context) =>
    end(
      output,
      await carryOut(context, await planFrom(context, files, flags), { output, accept, asks: !yes, detach: !wait }),
    ),
  );
}

async function planFrom(context: Context, files: readonly InputFile[], flags: Flags): Promise<Plan> {
  const saved = files.find(isSavedPlan);
  if (!saved) {
    const { desired, warnings, request } = readRequest(files, flags);
    show(process.stderr, warnings, renderProblems);
    await assertFree(context, desired, tellScan);
    return { ...(await plan(context, desired, flags)), request: await sealRequest(context, request) };
  }
  const { prune, allowReplace, upgradeLatest, upgradeNodeGroups, parallel, forceEviction, drainTimeout } = flags;
  if (
    files.length > 1 ||
    prune ||
    allowReplace ||
    upgradeLatest ||
    upgradeNodeGroups ||
    parallel ||
    forceEviction ||
    drainTimeout
  ) {
    throw new DaytwoError(
      `${saved.name} is a saved plan, which is applied as it is. Give other files and plan flags to \`daytwo plan\`.`,
    );
  }
  const made = await openPlan(context, saved);
  await assertFree(context, { ...made.cluster, signIn: made.signIn }, tellScan);
  return refreshed(context, made);
}
