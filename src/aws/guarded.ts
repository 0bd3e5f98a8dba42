import { untilAborted } from "../model/abort.ts";
import type { Aws } from "./clients.ts";
import { type Middleware, type Step, sendingBy } from "./sending.ts";

const READING = /^(Describe|List|Get|AssumeRole)/;

/**
 * The same clients, but `check` may bar each attempt at a changing call, by throwing, once that is signed. By then the
 * call has a place under the cap, so a check that calls AWS itself has to come at `initialize`, before the first attempt.
 */
export function guardedAws(aws: Aws, check: (action: string) => Promise<void>, step: Step = "finalizeRequest"): Aws {
  return sendingBy(aws, (client) => (command, ...options) => {
    let barred: unknown;
    const middleware: Middleware =
      (next, { commandName = "" }) =>
      async (args) => {
        if (READING.test(commandName)) return next(args);
        await check(commandName.replace(/Command$/, "")).catch((error: unknown) => {
          barred = error;
          throw error;
        });
        return next(args);
      };
    command.middlewareStack.add(middleware, { step, priority: "low" });
    return client.send(command, ...options).catch((error: unknown) => Promise.reject(barred ?? error));
  });
}

/** The same clients, whose calls end with the signal, and reject with its reason. */
export const cancellableAws = (aws: Aws, abortSignal: AbortSignal | undefined): Aws =>
  abortSignal
    ? sendingBy(aws, (client) => (command) => untilAborted(abortSignal, () => client.send(command, { abortSignal })))
    : aws;
