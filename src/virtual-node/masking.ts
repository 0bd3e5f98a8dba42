import { ServiceError } from "../model/trouble.ts";
import type { Pod } from "./pod.ts";

/** Hiding shorter ones, such as `true`, would garble the message. */
const SHORTEST_SECRET = 6;

/** A refusal may quote what it was sent. This is the same error, without the pod's variables and some other secrets. */
export function masked<Failure>(error: Failure, { spec }: Pod, others: readonly string[] = []): Failure | ServiceError {
  if (!(error instanceof ServiceError)) return error;
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  const secrets = [...containers.flatMap(({ env = [] }) => env.map(({ value = "" }) => value)), ...others]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret])
    .sort((a, b) => b.length - a.length);
  const message = secrets.reduce((text, secret) => text.replaceAll(secret, "[hidden]"), error.message);
  return new ServiceError(message, error.trouble, error);
}
