import { assertFree, submit } from "../../src/engine/apply.ts";
import { plan } from "../../src/engine/plan.ts";
import { reapTasksets } from "../../src/engine/reaper.ts";
import { sealRequest } from "../../src/engine/request.ts";
import { planRetry } from "../../src/engine/retry.ts";
import { cancelTaskset, runTaskset } from "../../src/engine/tasksets.ts";

const outcomeOf = ({ status, reason, tasks }) => ({
  status,
  said: [reason, ...tasks.map(({ error }) => error)].filter(Boolean).join(" "),
});

async function carryOut(context, made, options) {
  if (made.refusals.length > 0) return { status: "refused", said: made.refusals[0].message };
  if (made.steps.length === 0) return { status: "unchanged" };
  return outcomeOf(await runTaskset(context, await submit(context, made, options)));
}

/** What the command line does for each command, with `--yes`, and on the machine's newest taskset. */
export const COMMANDS = {
  async apply(context, { desired, request, options }) {
    await assertFree(context, desired);
    const made = await plan(context, desired, options);
    return carryOut(context, { ...made, request: await sealRequest(context, request) }, options);
  },
  async retry(context, { options }) {
    const { former, plan: rest } = await planRetry(context);
    return rest ? carryOut(context, rest, { ...options, retryOf: former.id }) : { status: "unchanged" };
  },
  resume: async (context, { options }) => outcomeOf(await runTaskset(context, undefined, options)),
  cancel: async (context) => outcomeOf(await cancelTaskset(context)),
  async reap(context, { expiry }) {
    const { reaped, problems } = await reapTasksets(context, { expiry });
    return reaped[0] ? outcomeOf(reaped[0]) : { status: "idle", said: problems.join(" ") };
  },
};
