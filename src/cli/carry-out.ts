import { createInterface } from "node:readline/promises";
import { assertApplicable, submit } from "../engine/apply.ts";
import type { Context } from "../engine/context.ts";
import { nothingToDo, planData } from "../engine/data.ts";
import { refreshed } from "../engine/plan.ts";
import { runWithin } from "../engine/tasksets.ts";
import type { PlanData, TasksetData } from "../model/data.ts";
import { DaytwoError } from "../model/errors.ts";
import { waivers } from "../model/finding.ts";
import type { Plan } from "../model/plan.ts";
import { plural } from "../model/words.ts";
import { failure } from "./failure.ts";
import { follow } from "./follow.ts";
import { type Ending, EXIT, type OutputFormat, show, streamFor } from "./output.ts";
import { renderPlan, whereIs } from "./render/plan.ts";
import { assertNotInterrupted } from "./signals.ts";

interface Terms {
  readonly output: OutputFormat;
  readonly accept?: readonly string[];
  readonly asks: boolean;
  /** Why it asks, if it would not as a rule. */
  readonly doubt?: string;
  readonly detach?: boolean;
  readonly retryOf?: string;
  /** Goes only as far as saying whether it would be refused. */
  readonly dryRun?: boolean;
  /** What stops it, whatever the plan says. */
  readonly objection?: DaytwoError;
  /** In milliseconds: how long the taskset may take before it is cancelled. */
  readonly timeout?: number;
  /** Shows no progress. */
  readonly quiet?: boolean;
  /** Is called as the taskset starts. */
  readonly onStart?: () => void;
}

/** Shows a plan, asks if it has to, and runs it as a taskset. The data is the plan's if no taskset was started. */
export async function carryOut(
  context: Context,
  made: Plan,
  terms: Terms,
): Promise<Ending<TasksetData | (PlanData & { error?: string })>> {
  const { output, accept = [], asks, doubt, detach, retryOf, dryRun, objection } = terms;
  show(streamFor(output), made, (data, colors) => `${renderPlan(data, colors)}\n`);

  // `all` stands for the findings that were shown, and not for one that turns up while the question is open.
  const options = { accept: waivers(accept, made.findings), detach, retryOf };
  let current = made;
  let id: string;
  try {
    assertApplicable(made, options);
    if (objection) throw objection;
    if (dryRun) return { code: EXIT.done, data: planData(made) };
    if (made.steps.length === 0) return { code: EXIT.done, data: nothingToDo(made) };
    if (asks) {
      await confirm(made, doubt);
      // The question may have stood open for hours.
      current = await refreshed(context, made);
    }
    assertNotInterrupted();
    id = await submit(context, current, options);
  } catch (error) {
    return failure(error, planData(current));
  }
  terms.onStart?.();
  return follow(output, (run) => runWithin(context, id, terms.timeout, { ...run, detach }), terms.quiet);
}

async function confirm({ cluster, steps }: Plan, doubt = ""): Promise<void> {
  if (!process.stdin.isTTY || process.stdin.readableEnded) {
    const how = "There is no terminal to ask on, so add --yes to apply this plan.";
    throw new DaytwoError(["Nothing was changed.", doubt, how].filter(Boolean).join(" "), doubt ? "refused" : "failed");
  }
  show(process.stderr, doubt, (text) => text);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the prompt without an answer.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const question = terminal.question(`Apply ${plural(steps.length, "step")} to ${whereIs(cluster)}? [y/N] `);
  const answer = await Promise.race([question.catch(() => ""), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new DaytwoError("Nothing was changed, since the answer was not yes.");
}
