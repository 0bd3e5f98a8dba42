import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { Context, type Settings } from "../engine/context.ts";
import { Fleet } from "../engine/fleet.ts";
import { settleServersKey } from "../engine/servers-key.ts";
import { distrustLocalCharts, serveTasksets } from "../engine/serving.ts";
import { doChores } from "./chores.ts";
import { Issuers } from "./oidc.ts";
import type { Policy, Service } from "./service.ts";
import { outdateStatus } from "./statuses.ts";
import { databaseOf } from "./tables.ts";

const PLANS_AT_ONCE = 32;
/** With a connection for each kind of object, TLS handshakes would take a third of a busy server's time. */
const LISTS_AT_ONCE = 3;

export interface Running extends Service {
  /** Gives the work under way some time, and then leaves it to the other replicas. */
  stop(patienceMs: number): Promise<void>;
}

/** Opens the database, and begins to work on its tasksets. */
export async function startService(
  settings: Settings & Policy,
  log: Logger,
  onTurn: (ms: number) => void,
): Promise<Running> {
  distrustLocalCharts();
  const context = new Context({
    ...settings,
    via: "server",
    user: "daytwo serve",
    discreet: true,
    listsAtOnce: LISTS_AT_ONCE,
  });
  try {
    const db = await databaseOf(context);
    await settleServersKey(context);
    const runner = await serveTasksets(context, {
      async onTurn(taskset, ms, isOver) {
        onTurn(ms);
        if (isOver) await outdateStatus({ db, context }, taskset);
      },
      onError: (error, taskset) => log.error({ err: error, taskset }),
    });
    const service: Service = {
      context,
      db,
      store: await context.store(),
      fleet: new Fleet({ ...settings, discreet: true }),
      policy: settings,
      issuers: new Issuers(),
      planning: pLimit(PLANS_AT_ONCE),
      applying: new Map(),
      wake: (id) => runner.wake(id),
    };
    const stopping = new AbortController();
    setMaxListeners(0, stopping.signal);
    const chores = doChores(service, log, stopping.signal);
    const stop = async (patienceMs: number): Promise<void> => {
      stopping.abort();
      await Promise.all([runner.stop(patienceMs), Promise.race([chores, setTimeout(patienceMs, 0, { ref: false })])]);
    };
    return { ...service, stop };
  } catch (error) {
    await context.close();
    throw error;
  }
}
