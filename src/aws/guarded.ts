import type { Aws } from "./clients.ts";

const READING = /^(Describe|List|Get|AssumeRole)/;

type Middleware = (
  next: (args: unknown) => Promise<unknown>,
  context: { commandName?: string },
) => (args: unknown) => Promise<unknown>;

type Step = "initialize" | "finalizeRequest";

interface Command {
  readonly middlewareStack: { add(middleware: Middleware, at: { step: Step; priority: "low" }): void };
}

interface Client {
  send(command: Command, ...options: unknown[]): Promise<unknown>;
}

/**
 * The same clients, but `check` may bar each attempt at a changing call, by throwing, once that is signed. By then the
 * call has a place under the cap, so a check that calls AWS itself has to come at `initialize`, before the first attempt.
 */
export function guardedAws(aws: Aws, check: (action: string) => Promise<void>, step: Step = "finalizeRequest"): Aws {
  const guard = (client: Client): Client => {
    const send: Client["send"] = (command, ...options) => {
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
    };
    // The SDK's paginators take only an instance of the client's class.
    return Object.assign(Object.create(client), { send });
  };
  const parts = Object.entries(aws).map(([name, part]) => [name, part.send ? guard(part) : part]);
  return Object.fromEntries(parts);
}
