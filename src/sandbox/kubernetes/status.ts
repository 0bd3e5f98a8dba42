import type { ApiReply } from "./api.ts";

const REASONS: Readonly<Record<number, string>> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  415: "UnsupportedMediaType",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
};

/** A refusal as the API server words it. */
export class StatusError extends Error {
  readonly reply: ApiReply;

  constructor(code: number, message: string, more: { readonly reason?: string; readonly details?: object } = {}) {
    super(message);
    const status = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" };
    this.reply = { status: code, body: { ...status, message, reason: REASONS[code], ...more, code } };
  }
}

export const notFound = (resource: string, name: string): StatusError =>
  new StatusError(404, `${resource} "${name}" not found`, { details: { name, kind: resource } });

export const noSuchPath = (): StatusError => new StatusError(404, "the server could not find the requested resource");

export const conflict = (resource: string, name: string, why: string): StatusError =>
  new StatusError(409, `Operation cannot be fulfilled on ${resource} "${name}": ${why}`, {
    details: { name, kind: resource },
  });
