import { resolve } from "node:path";
import { load } from "../../engine/files.ts";
import { savedPlanAmong } from "../../engine/plan-files.ts";
import { readRequest } from "../../engine/request.ts";
import { DaytwoError } from "../../model/errors.ts";
import { stopping, waivers } from "../../model/finding.ts";
import type { PlanOptions } from "../../model/plan.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { EXIT, printResult, show } from "../output.ts";
import { renderPlan } from "../render/plan.ts";
import { renderProblems } from "../render/problems.ts";
import { withPlanner } from "../with-venue.ts";

interface Flags extends GlobalFlags, FileFlags, PlanOptions {
  readonly accept?: readonly string[];
  readonly out?: string;
  readonly detailedExitcode?: boolean;
}

export async function planCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const { out, accept = [] } = flags;
  const files = await load(pathsOf(paths, flags));
  const saved = savedPlanAmong(files);
  if (saved) {
    throw new DaytwoError(`${saved.name} is a saved plan. Give it to \`daytwo apply\`, which shows it and asks first.`);
  }
  if (out && files.some(({ name }) => resolve(name) === resolve(out))) {
    throw new DaytwoError(`--out would overwrite the cluster file ${out}. Give another name.`);
  }
  const reading = readRequest(files, flags);
  show(process.stderr, reading.warnings, renderProblems);

  const made = await withPlanner(flags, (planner) => planner.plan(reading, out));
  const refused = made.refusals.length > 0;
  await printResult(flags.output, made, renderPlan);
  if (out) {
    show(process.stderr, out, (name) =>
      refused ? `\n${name} was not written.` : `\nSaved. Apply it with: daytwo apply ${name}`,
    );
  }
  if (refused || stopping(made.findings, waivers(accept, made.findings)).length > 0) return EXIT.refused;
  return flags.detailedExitcode && made.steps.length > 0 ? EXIT.pending : EXIT.done;
}
