import { assertApplicable, submit } from "../../engine/apply.ts";
import type { Context } from "../../engine/context.ts";
import { planData } from "../../engine/data.ts";
import { refreshed } from "../../engine/plan.ts";
import { runWithin } from "../../engine/tasksets.ts";
import type { Plan } from "../../model/plan.ts";
import type { Proposal } from "../carry-out.ts";
import { assertNotInterrupted } from "../signals.ts";

interface Extras {
  readonly retryOf?: string;
  /** In milliseconds: how long the taskset may take before it is cancelled. */
  readonly timeout?: number;
}

/** A plan that this process would carry out. */
export function localProposal(context: Context, made: Plan, { retryOf, timeout }: Extras = {}): Proposal {
  let current = made;
  return {
    plan: () => planData(current),
    assertApplicable: (consent) => assertApplicable(made, consent),
    async start({ accept, detach }, hasAsked) {
      // The question may have stood open for hours.
      if (hasAsked) current = await refreshed(context, made);
      assertNotInterrupted();
      const id = await submit(context, current, { accept, detach, retryOf });
      return (following) => runWithin(context, id, timeout, { ...following, detach });
    },
  };
}
