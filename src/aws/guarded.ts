import type { Aws } from "./clients.ts";

const READING = /^(Describe|List|Get|AssumeRole)/;

type Middleware = (
  next: (args: unknown) => Promise<unknown>,
  context: { commandName?: string },
) => (args: unknown) => Promise<unknown>;

interface Command {
  readonly middlewareStack: { add(middleware: Middleware, at: { step: "finalizeRequest"; priority: "low" }): void };
}

interface Client {
  send(command: Command, ...options: unknown[]): Promise<unknown>;
}

/** The same clients, but `check` may bar each attempt at a changing call, by throwing, once that is signed. */
export function guardedAws(aws: Aws, check: (action: string) => Promise<void>): Aws {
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
      command.middlewareStack.add(middleware, { step: "finalizeRequest", priority: "low" });
      return client.send(command, ...options).catch((error: unknown) => Promise.reject(barred ?? error));
    };
    // The SDK's paginators take only an instance of the client's class.
    return Object.assign(Object.create(client), { send });
  };
  const parts = Object.entries(aws).map(([name, part]) => [name, part.send ? guard(part) : part]);
  return Object.fromEntries(parts);
}
