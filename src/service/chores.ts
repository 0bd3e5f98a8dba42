import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { reapTasksets } from "../engine/reaper.ts";
import { dropExpiredPlans } from "./plans.ts";
import type { Service } from "./service.ts";
import { outdateStatus, refreshStatuses } from "./statuses.ts";
import { checkFiles } from "./sync/check.ts";
import { pollSyncs } from "./sync/poll.ts";

/** Work that every replica does now and then. It has to be safe for several to do at once, and to die in. */
interface Chore {
  readonly name: string;
  readonly everyMs: number;
  /** Gives true if there is more to do at once. */
  run(service: Service, log: Logger, signal: AbortSignal): Promise<unknown>;
}

async function scan(service: Service, log: Logger): Promise<void> {
  const { reaped, problems } = await reapTasksets(service.context);
  for (const { id, cluster, status, reason } of reaped) {
    log.warn({ taskset: id, cluster: cluster.arn, status }, reason ?? "The reaper has ended a taskset.");
    await outdateStatus(service, id);
  }
  for (const problem of problems) log.warn(problem);
}

const choresOf = ({ context }: Service): Chore[] => [
  { name: "reaper", everyMs: Math.min(60_000, Math.max(1000, context.expiryMs / 4)), run: scan },
  { name: "statuses", everyMs: 1000, run: refreshStatuses },
  { name: "plans", everyMs: 600_000, run: dropExpiredPlans },
  { name: "syncs", everyMs: 1000, run: pollSyncs },
  { name: "synced files", everyMs: 1000, run: checkFiles },
];

/** Until the signal comes. */
export async function doChores(service: Service, log: Logger, signal: AbortSignal): Promise<void> {
  const repeat = async ({ name, everyMs, run }: Chore): Promise<void> => {
    const own = log.child({ chore: name });
    while (!signal.aborted) {
      const hasMore = await run(service, own, signal).catch((error: unknown) => own.error({ err: error }));
      await setTimeout(hasMore === true ? 0 : everyMs, undefined, { signal }).catch(() => undefined);
    }
  };
  await Promise.all(choresOf(service).map(repeat));
}
