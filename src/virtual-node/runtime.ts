import type { Logger } from "pino";
import type { KubeClient } from "../kube/client.ts";
import type { Clock } from "../model/clock.ts";
import { messageOf } from "../model/errors.ts";

/** What every part of a virtual node runs with. */
export interface Runtime {
  readonly kube: KubeClient;
  readonly clock: Clock;
  readonly log: Logger;
  /** Stops everything, and undoes nothing. */
  readonly signal: AbortSignal;
  /** How often all is compared afresh. The other periods are fractions of it. */
  readonly resyncMs: number;
}

/** It ends early, and quietly, when the program stops. */
export const rest = ({ clock, signal }: Pick<Runtime, "clock" | "signal">, ms: number): Promise<void> =>
  clock.sleep(ms, signal).catch(() => undefined);

/** Does the work again and again, whatever becomes of it. A failure that lasts is logged once. */
export async function keepDoing(runtime: Runtime, what: string, ms: number, work: () => Promise<void>): Promise<void> {
  const { log, signal } = runtime;
  let failure: string | undefined;
  while (!signal.aborted) {
    try {
      await work();
      if (failure) log.info(`It is possible again to ${what}.`);
      failure = undefined;
    } catch (error) {
      if (failure !== messageOf(error) && !signal.aborted) log.warn(`Cannot ${what}: ${messageOf(error)}`);
      failure = messageOf(error);
    }
    await rest(runtime, ms);
  }
}
