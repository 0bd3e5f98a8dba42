import { setTimeout } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { DaytwoError } from "../model/errors.ts";
import { remembered } from "../model/maps.ts";
import { hasTrouble } from "../model/trouble.ts";
import { explain, garbled, isRead } from "./errors.ts";
import type { Keys } from "./keys.ts";

// What every call to AWS goes through.

/** Enough to ask two things of each of 30 groups at once, and within the burst of 100 that EC2 allows. */
export const CALLS_AT_ONCE = 64;

const YIELD_MS = 5;

const limits = new Map<string, LimitFunction>();

interface Answer {
  readonly output: { readonly $metadata: { readonly requestId?: string } };
  readonly response: { readonly headers?: Readonly<Record<string, string>> };
}

type Middleware = <Args, Result>(
  next: (args: Args) => Promise<Result>,
  context: { commandName?: string },
) => (args: Args) => Promise<Result>;

export interface Client {
  readonly middlewareStack: {
    add(middleware: Middleware, at: { step: "initialize" }): void;
    add(middleware: Middleware, at: { step: "finalizeRequest" }): void;
    add(middleware: Middleware, at: { step: "deserialize"; priority: "low" }): void;
  };
}

/** The SDK reads a proxy's page, or no body at all, as a success with nothing in it: as if a group were gone. */
function isFromElsewhere({ output, response }: Answer, action: string): boolean {
  if (output.$metadata.requestId || !response.headers) return false;
  const isEmpty = Object.values(output).every((value) => value === undefined || value === output.$metadata);
  return isEmpty && (isRead(action) || /html/i.test(response.headers["content-type"] ?? ""));
}

/** Has a client throw `ServiceError`, and try once more with new keys if its own are refused. */
export function explaining<C extends Client>(service: string, client: C, keys?: Keys): C {
  const middleware: Middleware = (next, context) => async (args) => {
    const action = `${service}:${context.commandName?.replace(/Command$/, "")}`;
    const call = async (): ReturnType<typeof next> => {
      const answer = await next(args).catch((error: Error) => {
        // The call may have failed in signing in, which is explained already.
        throw error instanceof DaytwoError ? error : explain(error, action);
      });
      if (isFromElsewhere(answer as Answer, action)) throw garbled(action);
      return answer;
    };
    const used = await keys?.lasting();
    return call().catch(async (error: unknown) => {
      if (hasTrouble(error, "credentials") && (await keys?.replace(used))) return call();
      throw error;
    });
  };
  client.middlewareStack.add(middleware, { step: "initialize" });
  return client;
}

/**
 * Caps the calls in flight to one `place`, across all of the process. One that waits to try again holds no place. With
 * `onWire`, nor does one that is being signed or parsed. That is only for reads, since a change has to go as it is signed.
 */
export function capped<C extends Client>(client: C, place: () => string, atOnce = CALLS_AT_ONCE, onWire = false): C {
  const middleware: Middleware = (next) => (args) =>
    remembered(limits, `${place()} ${atOnce}`, () => pLimit(atOnce))(next, args);
  if (onWire) client.middlewareStack.add(middleware, { step: "deserialize", priority: "low" });
  else client.middlewareStack.add(middleware, { step: "finalizeRequest" });
  return client;
}

/** Parsing a long answer holds up the process. This lets the calls that are ready go out first, and travel meanwhile. */
export function yielding<C extends Client>(client: C): C {
  const middleware: Middleware = (next) => async (args) => setTimeout(YIELD_MS, await next(args));
  client.middlewareStack.add(middleware, { step: "deserialize", priority: "low" });
  return client;
}

/** Tells of each attempt at a call, once it has ended. */
export function telling<C extends Client>(service: string, client: C, tell?: (line: string) => void): C {
  const middleware: Middleware = (next, context) => async (args) => {
    const began = performance.now();
    const end = (outcome: string): void =>
      tell?.(
        `${service}:${context.commandName?.replace(/Command$/, "")} ${outcome} in ${Math.round(performance.now() - began)} ms`,
      );
    const answer = next(args);
    answer.then(
      () => end("answered"),
      (error: Error) => end(`failed with ${error.name}`),
    );
    return answer;
  };
  if (tell) client.middlewareStack.add(middleware, { step: "finalizeRequest" });
  return client;
}
