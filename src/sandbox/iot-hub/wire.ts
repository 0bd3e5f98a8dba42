import { randomUUID } from "node:crypto";
import type { z } from "zod";

export interface Reply {
  readonly status: number;
  readonly headers?: Record<string, string>;
  readonly body?: unknown;
}

/** The errors of direct methods have another form: their `Message` is JSON, with a number for a code. */
const NUMBERED: Record<string, number> = { DeviceNotFound: 404001, DeviceNotOnline: 404103, GatewayTimeout: 504101 };

export class HubError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  reply(now: number): Reply {
    const { status, code, message } = this;
    const timestampUtc = new Date(now).toISOString();
    const trackingId = `${randomUUID().replaceAll("-", "")}-G:0-TimeStamp:${timestampUtc}`;
    const errorCode = NUMBERED[code];
    const body = errorCode
      ? { Message: JSON.stringify({ errorCode, trackingId, message, info: {}, timestampUtc }), ExceptionMessage: "" }
      : { Message: `ErrorCode:${code};${message}`, ExceptionMessage: `Tracking ID:${trackingId}` };
    return { status, headers: { "iothub-errorcode": code }, body };
  }
}

export const invalid = (message: string): HubError => new HubError(400, "ArgumentInvalid", message);

export const describeIssues = ({ issues }: z.ZodError): string =>
  issues.map(({ path, message }) => (path.length > 0 ? `${path.join("/")}: ${message}` : message)).join("; ");

export function checked<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (!result.success) throw invalid(describeIssues(result.error));
  return result.data;
}
