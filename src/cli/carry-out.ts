import { createInterface } from "node:readline/promises";
import { assertApplicable, submit } from "../engine/apply.ts";
import type { Context } from "../engine/context.ts";
import { refreshed } from "../engine/plan.ts";
import { runTaskset } from "../engine/tasksets.ts";
import { DaytwoError } from "../model/errors.ts";
import { waivers } from "../model/finding.ts";
import type { Plan } from "../model/plan.ts";
import { plural } from "../model/words.ts";
import { reportFailure } from "./failure.ts";
import { follow } from "./follow.ts";
import { EXIT, type OutputFormat, printData, show } from "./output.ts";
import { clusterData, planData, renderPlan, whereIs } from "./render/plan.ts";

interface Terms {
  readonly output: OutputFormat;
  readonly accept?: readonly string[];
  readonly asks: boolean;
  /** Why it asks, if it would not as a rule. */
  readonly doubt?: string;
  readonly detach?: boolean;
  readonly retryOf?: string;
}

/** Shows a plan, asks if it has to, runs it as a taskset, and gives the exit code. */
export async function carryOut(context: Context, made: Plan, terms: Terms): Promise<number> {
  const { output, accept = [], asks, doubt, detach, retryOf } = terms;
  show(output === "table" ? process.stdout : process.stderr, made, (data, colors) => `${renderPlan(data, colors)}\n`);

  // `all` stands for the findings that were shown, and not for one that turns up while the question is open.
  const options = { accept: waivers(accept, made.findings), detach, retryOf };
  let current = made;
  let id: string;
  try {
    assertApplicable(made, options);
    if (made.steps.length === 0) {
      if (output !== "table")
        printData(output, { id: null, ...clusterData(made.cluster), status: "succeeded", tasks: [] });
      return EXIT.done;
    }
    if (asks) {
      await confirm(made, doubt);
      // The question may have stood open for hours.
      current = await refreshed(context, made);
    }
    id = await submit(context, current, options);
  } catch (error) {
    return reportFailure(error, output, planData(current));
  }
  return follow(output, (run) => runTaskset(context, id, { ...run, detach }));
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
