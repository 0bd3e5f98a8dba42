import { setMaxListeners } from "node:events";
import type { Source } from "../../api/plans.ts";
import type { SyncSettings } from "../../api/syncs.ts";
import { Forbidden } from "../../engine/caller.ts";
import { fits } from "../../model/patterns.ts";
import { callOf } from "../call.ts";
import type { Call, Service } from "../service.ts";

// What a sync may reach, and how the history names it.

const VIA = "git-sync";
const authorOf = ({ sync, commit }: Source): string => `sync ${sync} at ${commit}`;

/** Its calls to a cluster end with the signal. */
export function actingFor(service: Service, source: Source, settings: SyncSettings, signal: AbortSignal): Call {
  // Being limited, even to all, keeps the names of other clusters out of its errors.
  const { clusters = ["*"] } = settings;
  const admit = (arn: string): void => {
    if (clusters.some((pattern) => fits(pattern, arn))) return;
    const next = "Move the file, or have an admin add the sync anew.";
    throw new Forbidden(`The sync may reach only ${clusters.join(", ")}. ${next}`);
  };
  setMaxListeners(0, signal);
  const principal = { id: `sync ${source.sync}`, user: authorOf(source), role: "operator", clusters } as const;
  const call = callOf({ ...service, context: service.context.until(signal) }, principal, VIA);
  const { caller } = call.confined;
  return { ...call, confined: call.confined.with({ caller: caller && { ...caller, admit } }) };
}

export function approving(call: Call, source: Source): Call {
  const user = `${call.principal.user}, approving ${authorOf(source)}`;
  return { ...call, confined: call.confined.with({ via: VIA, user }) };
}
