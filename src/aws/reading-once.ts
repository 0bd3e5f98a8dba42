import { remembered } from "../model/maps.ts";
import type { Aws } from "./clients.ts";
import { sendingBy } from "./sending.ts";

/**
 * The same clients, but a call that is made again gets the first one's answer, or its error. They are for one look at a
 * cluster, and never for a task, which has to see what has changed.
 */
export function readingOnce(aws: Aws): Aws {
  const answers = new Map<unknown, Map<string, Promise<unknown>>>();
  return sendingBy(aws, (client) => (command, ...options) => {
    const ofAction = remembered(answers, command.constructor, () => new Map());
    return remembered(ofAction, JSON.stringify(command.input), () => client.send(command, ...options));
  });
}
