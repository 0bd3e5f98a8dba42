import { noteServerTime } from "./clock.ts";
import { probe } from "./connection.ts";
import { currentToken, endSession } from "./session.ts";
import type { Failure } from "./types.ts";

/** The server itself gives up on a cluster after a minute. */
const READ_PATIENCE_MS = 75_000;

/** The server's own refusal. */
export class ApiError extends Error {
  readonly status: number;
  readonly failure: Failure;

  constructor(status: number, failure: Failure) {
    super(failure.error);
    this.status = status;
    this.failure = failure;
  }
}

/** No answer has come from the server, so it is not known whether the request was carried out. */
export class Outage extends Error {
  constructor() {
    super("The server did not answer. Try again: nothing is done twice.");
  }
}

export interface Sending {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** With one, the request is a POST. A text is sent as it is. */
  readonly body?: string | object;
  readonly idempotencyKey?: string;
  readonly token?: string;
  readonly signal?: AbortSignal;
}

/** A path below the API's root, in which each value stays one segment. */
export const path = (parts: TemplateStringsArray, ...values: readonly string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

async function outage(signal?: AbortSignal): Promise<never> {
  signal?.throwIfAborted();
  await probe();
  throw new Outage();
}

/** Gives a successful reply, with its body unread. */
export async function open(route: string, sending: Sending = {}, limit?: AbortSignal): Promise<Response> {
  const { query = {}, body, idempotencyKey, token = currentToken(), signal } = sending;
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  const reply = await fetch(`/api/v1/${route}?${new URLSearchParams(given)}`, {
    method: body === undefined ? "GET" : "POST",
    body: typeof body === "object" ? JSON.stringify(body) : body,
    headers: {
      authorization: `Bearer ${token}`,
      "x-daytwo-client": "console",
      ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
    },
    signal: AbortSignal.any([signal ?? [], limit ?? []].flat()),
  }).catch(() => outage(signal));
  noteServerTime(reply.headers.get("date"));
  if (reply.ok) return reply;

  const { status } = reply;
  const failure: Failure | undefined = await reply.json().catch(() => undefined);
  if (status === 503 || (status >= 500 && !failure?.error)) return outage(signal);
  if (!failure?.error) {
    throw new ApiError(status, { error: `Something in front of the server has answered ${status}.`, kind: "failed" });
  }
  if (status === 401 && token === currentToken()) endSession(failure.error);
  throw new ApiError(status, failure);
}

export async function send<T>(route: string, sending: Sending = {}): Promise<T> {
  const limit = sending.body === undefined ? AbortSignal.timeout(READ_PATIENCE_MS) : undefined;
  return (await open(route, sending, limit)).json().catch(() => outage(sending.signal));
}

export const failureIn = (error: Error | null): Failure | undefined =>
  error instanceof ApiError ? error.failure : undefined;
