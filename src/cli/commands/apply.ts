import { createInterface } from "node:readline/promises";
import { assertApplicable, assertFree, submit } from "../../engine/apply.ts";
import type { Context } from "../../engine/context.ts";
import { type InputFile, load, readOne } from "../../engine/files.ts";
import { plan, refreshed } from "../../engine/plan.ts";
import { isSavedPlan, openPlan } from "../../engine/saved-plan.ts";
import { runTaskset } from "../../engine/tasksets.ts";
import { DaytwoError } from "../../model/errors.ts";
import { waivers } from "../../model/finding.ts";
import type { Plan, PlanOptions } from "../../model/plan.ts";
import { plural } from "../../model/words.ts";
import { reportFailure } from "../failure.ts";
import { type FileFlags, type GlobalFlags, pathsOf } from "../flags.ts";
import { follow } from "../follow.ts";
import { EXIT, printData, show } from "../output.ts";
import { clusterData, planData, renderPlan, whereIs } from "../render/plan.ts";
import { renderProblems } from "../render/problems.ts";
import { withContext } from "../with-context.ts";

interface Flags extends GlobalFlags, FileFlags, PlanOptions {
  readonly accept?: readonly string[];
  readonly yes?: boolean;
  readonly wait: boolean;
}

export async function applyCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const files = await load(pathsOf(paths, flags));

  return withContext(flags, async (context) => {
    const made = await planFrom(context, files, flags);
    show(
      flags.output === "table" ? process.stdout : process.stderr,
      made,
      (data, colors) => `${renderPlan(data, colors)}\n`,
    );

    // `all` stands for the findings that were shown, and not for one that turns up while the question is open.
    const options = { accept: waivers(flags.accept ?? [], made.findings), detach: !flags.wait };
    let current = made;
    let id: string;
    try {
      assertApplicable(made, options);
      if (made.steps.length === 0) {
        if (flags.output !== "table") {
          printData(flags.output, { id: null, ...clusterData(made.cluster), status: "succeeded", tasks: [] });
        }
        return EXIT.done;
      }
      if (!flags.yes) {
        await confirm(made);
        // The question may have stood open for hours.
        current = await refreshed(context, made);
      }
      id = await submit(context, current, options);
    } catch (error) {
      return reportFailure(error, flags.output, planData(current));
    }
    return follow(flags.output, (run) => runTaskset(context, id, { ...run, detach: options.detach }));
  });
}

async function planFrom(context: Context, files: readonly InputFile[], flags: Flags): Promise<Plan> {
  const saved = files.find(isSavedPlan);
  if (!saved) {
    const { desired, warnings } = readOne(files);
    show(process.stderr, warnings, renderProblems);
    await assertFree(context, desired);
    return plan(context, desired, flags);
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
  await assertFree(context, { ...made.cluster, signIn: made.signIn });
  return refreshed(context, made);
}

async function confirm({ cluster, steps }: Plan): Promise<void> {
  if (!process.stdin.isTTY || process.stdin.readableEnded) {
    throw new DaytwoError("Nothing was changed. There is no terminal to ask on, so add --yes to apply this plan.");
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the prompt without an answer.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const question = terminal.question(`Apply ${plural(steps.length, "step")} to ${whereIs(cluster)}? [y/N] `);
  const answer = await Promise.race([question.catch(() => ""), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new DaytwoError("Nothing was changed, since the answer was not yes.");
}
