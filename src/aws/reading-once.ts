import type { Aws } from "./clients.ts";

interface Command {
  readonly input: object;
}

interface Client {
  send(command: Command, ...options: unknown[]): Promise<unknown>;
}

/**
 * The same clients, but a call that is made again gets the first one's answer, or its error. They are for one look at a
 * cluster, and never for a task, which has to see what has changed.
 */
export function readingOnce(aws: Aws): Aws {
  const answers = new Map<unknown, Map<string, Promise<unknown>>>();
  const remembering = (client: Client): Client => {
    const send: Client["send"] = (command, ...options) => {
      const ofAction = answers.get(command.constructor) ?? new Map<string, Promise<unknown>>();
      const key = JSON.stringify(command.input);
      const answer = ofAction.get(key) ?? client.send(command, ...options);
      answers.set(command.constructor, ofAction.set(key, answer));
      return answer;
    };
    // The SDK's paginators take only an instance of the client's class.
    return Object.assign(Object.create(client), { send });
  };
  const parts = Object.entries(aws).map(([name, part]) => [name, part.send ? remembering(part) : part]);
  return Object.fromEntries(parts);
}
