import { DaytwoError } from "../model/errors.ts";

/** Ctrl-C, a polite kill, and a terminal that closes. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const stop = new AbortController();

/** Work may have ended well just as it was asked to stop. Nothing is to be begun after that. */
export const assertNotInterrupted = (): void => stop.signal.throwIfAborted();

/** While the work goes on, those signals ask it to stop, and do not end the process. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const abort = (): void => stop.abort(new DaytwoError("It was interrupted."));
  for (const signal of STOP_SIGNALS) process.on(signal, abort);
  try {
    return await work(stop.signal);
  } finally {
    // npm and the terminal may each deliver the same Ctrl-C, so a second one must not be fatal either.
    if (!stop.signal.aborted) for (const signal of STOP_SIGNALS) process.off(signal, abort);
  }
}
