import { load } from "../../engine/files.ts";
import { referenceNamed, savedPlanAmong } from "../../engine/plan-files.ts";
import { readRequest } from "../../engine/request.ts";
import { DaytwoError } from "../../model/errors.ts";
import type { PlanOptions } from "../../model/plan.ts";
import { carryOut, type Proposal } from "../carry-out.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { end, show } from "../output.ts";
import { renderProblems } from "../render/problems.ts";
import type { Planner } from "../venue.ts";
import { withPlanner } from "../with-venue.ts";

interface Flags extends GlobalFlags, FileFlags, PlanOptions {
  readonly accept?: readonly string[];
  readonly yes?: boolean;
  readonly wait: boolean;
}

export function applyCommand(given: readonly string[], flags: Flags): Promise<number> {
  const paths = [...new Set(pathsOf(given, flags))];
  const { output, accept, yes, wait } = flags;
  return withPlanner(flags, async (planner) =>
    end(
      output,
      await carryOut(await proposalFrom(planner, paths, flags), { output, accept, asks: !yes, detach: !wait }),
    ),
  );
}

async function proposalFrom(planner: Planner, paths: readonly string[], flags: Flags): Promise<Proposal> {
  const named = paths.map(referenceNamed).find(Boolean);
  const files = named ? [] : await load(paths);
  const saved = named ?? savedPlanAmong(files);
  if (!saved) {
    const reading = readRequest(files, flags);
    show(process.stderr, reading.warnings, renderProblems);
    return planner.propose(reading);
  }
  const { prune, allowReplace, upgradeLatest, upgradeNodeGroups, parallel, forceEviction, drainTimeout } = flags;
  const planFlags = [prune, allowReplace, upgradeLatest, upgradeNodeGroups, parallel, forceEviction, drainTimeout];
  if (paths.length > 1 || planFlags.some(Boolean)) {
    throw new DaytwoError(
      `${saved.name} is a saved plan, which is applied as it is. Give other files and plan flags to \`daytwo plan\`.`,
    );
  }
  return planner.proposeSaved(saved);
}
