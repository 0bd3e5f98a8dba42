import type { FastifyReply, FastifyRequest } from "fastify";
import { planSchema } from "../api/plans.ts";
import { nothingToDoSchema, tasksetSchema } from "../api/tasksets.ts";
import { idempotencyHeaders } from "../api/values.ts";
import { atMostOnce, type Once } from "../service/applying.ts";
import type { Outcome } from "../service/changes.ts";
import type { Call } from "../service/service.ts";
import { OPERATOR } from "./access.ts";
import { API } from "./app.ts";

// What the routes that start a taskset have in common.

export const APPLYING = {
  ...OPERATOR,
  headers: idempotencyHeaders,
  response: { 200: nothingToDoSchema, 202: tasksetSchema },
} as const;

/** For those that have a dry run. */
export const DIRECTING = { ...APPLYING, response: { ...APPLYING.response, 201: planSchema } } as const;

/** Does some work, unless the request's Idempotency-Key has made a taskset before. */
export function once<T>(
  { headers, routeOptions, params, query, body }: FastifyRequest,
  call: Call,
  work: (once: Once) => Promise<T>,
): ReturnType<typeof atMostOnce<T>> {
  return atMostOnce(call, headers["idempotency-key"]?.toString(), [routeOptions.url, params, query, body], work);
}

export async function sendOutcome(
  request: FastifyRequest,
  reply: FastifyReply,
  work: (call: Call, once: Once) => Promise<Outcome>,
): Promise<never> {
  const call = request.call();
  const outcome = await once(request, call, (key) => work(call, key));
  const [status, list] = "steps" in outcome ? [201, "plans"] : [202, "tasksets"];
  if (outcome.id) reply.code(status).header("location", `${API}/${list}/${outcome.id}`);
  // Each status has a type of its own, and Fastify's types cannot follow which is sent.
  return outcome as never;
}
