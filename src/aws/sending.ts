import type { Aws } from "./clients.ts";

export type Middleware = (
  next: (args: unknown) => Promise<unknown>,
  context: { commandName?: string },
) => (args: unknown) => Promise<unknown>;

export type Step = "initialize" | "finalizeRequest";

interface Command {
  readonly input: object;
  readonly middlewareStack: { add(middleware: Middleware, at: { step: Step; priority: "low" }): void };
}

interface Client {
  send(command: Command, ...options: unknown[]): Promise<unknown>;
}

/** The same clients, which send each call in another way. */
export function sendingBy(aws: Aws, sendOf: (client: Client) => Client["send"]): Aws {
  // The SDK's paginators take only an instance of the client's class.
  const wrapped = (client: Client): Client => Object.assign(Object.create(client), { send: sendOf(client) });
  const parts = Object.entries(aws).map(([name, part]) => [name, part.send ? wrapped(part) : part]);
  return Object.fromEntries(parts);
}
