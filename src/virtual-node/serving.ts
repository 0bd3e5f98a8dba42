import type { AddressInfo } from "node:net";
import type { FastifyError, FastifyInstance } from "fastify";
import { ZodError } from "zod";
import { DaytwoError } from "../model/errors.ts";
import { ServiceError, type Trouble } from "../model/trouble.ts";
import type { Runtime } from "./runtime.ts";

// What the kubelet's API and the provider's have in common.

const STATUSES: Partial<Record<Trouble, number>> = { rejected: 400, "not-found": 404 };

export const refusal = (statusCode: number, message: string): Error =>
  Object.assign(new Error(message), { statusCode });

function answerTo(error: FastifyError): [number, string] {
  if (error instanceof ServiceError) return [STATUSES[error.trouble] ?? 503, error.message];
  if (!(error instanceof ZodError)) return [error.statusCode ?? 500, error.message];
  const [issue] = error.issues;
  return [400, `The request is not valid at ${issue?.path.join(".") || "its top"}: ${issue?.message}.`];
}

/** Serves until the program stops, and gives the port. Every failure is a line of plain text. */
export async function serve(app: FastifyInstance, runtime: Runtime, host: string, port: number): Promise<number> {
  app.setErrorHandler((error: FastifyError, _, reply) => {
    const [status, message] = answerTo(error);
    if (status === 500) runtime.log.error(`Unexpected error: ${message}`);
    return reply.code(status).type("text/plain; charset=utf-8").send(message);
  });
  await app.listen({ host, port, signal: runtime.signal }).catch(({ code }: NodeJS.ErrnoException) => {
    throw new DaytwoError(`Port ${port} of ${host} cannot be listened on (${code}). Choose another, or free it.`);
  });
  return (app.server.address() as AddressInfo).port;
}
