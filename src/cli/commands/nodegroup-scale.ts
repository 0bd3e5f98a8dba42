import type { Readiness } from "../../engine/aftermath.ts";
import { aftermathOf, planScaling, type ScaleOptions, scaleData } from "../../engine/scale.ts";
import { DaytwoError } from "../../model/errors.ts";
import { plural } from "../../model/words.ts";
import { carryOut } from "../carry-out.ts";
import { failure } from "../failure.ts";
import { localProposal } from "../local/proposal.ts";
import { EXIT, end, type Render, show, streamFor } from "../output.ts";
import { planInTime } from "../planning-time.ts";
import { renderBudgets, renderHealth } from "../render/nodegroups.ts";
import { interruptibly } from "../signals.ts";
import { groupOf, type TargetFlags } from "../targets.ts";
import { tellScan } from "../tell-scan.ts";
import { withContext } from "../with-context.ts";

export interface ScaleFlags extends TargetFlags, ScaleOptions {
  readonly accept?: readonly string[];
  readonly yes?: boolean;
  /** In milliseconds. `refresh` has both names, and here they mean the same. */
  readonly timeout?: number;
  readonly opTimeout?: number;
}

export function scaleCommand(_: unknown, flags: ScaleFlags): Promise<number> {
  const { output, accept, yes, dryRun, opTimeout = flags.timeout } = flags;
  const [cluster, name] = groupOf(flags);
  const tell = <T>(data: T | undefined, render: Render<T>): void =>
    data && show(streamFor(output), data, (tamed, colors) => `${render(tamed, colors)}\n`);

  return withContext(flags, async (context) => {
    const [scaling, timeout] = await planInTime(context, opTimeout, (reading) =>
      planScaling(reading, { name: cluster }, name, { ...flags, onScan: tellScan }),
    );
    const { plan, shrinks, objection } = scaling;
    tell(scaling.health, (health, colors) => renderHealth(health, colors, "Health before"));
    tell(scaling.budgets, (budgets, colors) => renderBudgets(budgets, colors, {}));

    let began = context.clock.now();
    const onStart = (): void => {
      began = context.clock.now();
    };
    const terms = { output, accept, asks: shrinks && !yes, dryRun, objection, onStart };
    const { code, data } = await carryOut(localProposal(context, plan, { timeout }), terms);
    if (code !== EXIT.done || dryRun) return end(output, { code, data: { ...data, ...scaleData(scaling) } });

    const after = await interruptibly((signal) => {
      const left = timeout === undefined ? undefined : timeout - (context.clock.now() - began);
      return aftermathOf(context, scaling, { ...flags, timeout: left, signal, onNodes: nodeTeller() });
    });
    tell(after.health, (health, colors) => `\n${renderHealth(health, colors, "Health after")}`);
    const all = { ...data, ...scaleData(scaling, after) };
    return end(output, after.failure ? failure(new DaytwoError(after.failure), all) : { code, data: all });
  });
}

function nodeTeller(): (nodes: Readiness) => void {
  let told: number | undefined;
  return ({ ready, desired }) => {
    if (ready !== told) process.stderr.write(`${ready} of ${plural(desired, "node")} Ready.\n`);
    told = ready;
  };
}
