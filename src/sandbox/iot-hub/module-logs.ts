import { z } from "zod";
import type { EdgeDevice } from "./device.ts";
import { checked, describeIssues, HubError } from "./wire.ts";

/** The agent answers 200 for a longer log too, with a complaint in its place. */
const MAX_LOG_LENGTH = 127_000;
const MAX_ANSWER_BYTES = 128 * 1024;
const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000 };
const DURATION_PART = /(\d+) ?(d(?:ays?)?|h(?:ours?)?|m(?:inutes?)?) ?/g;
const LINE_TIME = /^(?:<\d> )?(\d{4}-\d\d-\d\d)[T ]([\d:.]+) ?(Z|[+-]\d\d:\d\d)/;

const callSchema = z.object({
  methodName: z.string().min(1),
  payload: z.unknown().optional(),
  responseTimeoutInSeconds: z.int().min(5).max(300).optional(),
  connectTimeoutInSeconds: z.int().min(0).max(300).optional(),
});

const pattern = z.string().transform((text, context) => {
  try {
    return new RegExp(text, "i");
  } catch {
    context.addIssue("is no regular expression");
    return z.NEVER;
  }
});

function momentOf(text: string, now: number): number {
  if (/^\d+$/.test(text)) return Number(text) * 1000;
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return Date.parse(text);
  if (text === "" || text.replace(DURATION_PART, "") !== "") return Number.NaN;
  const parts = [...text.matchAll(DURATION_PART)];
  return parts.reduce((time, [, count, unit = ""]) => time - Number(count) * (UNIT_MS[unit.charAt(0)] ?? 0), now);
}

function requestSchema(now: number) {
  const since = z
    .union([z.string(), z.int()])
    .transform((value) => momentOf(String(value), now))
    .pipe(z.number("must be an RFC 3339 time, Unix seconds, or days, hours and minutes"));
  const filter = z.strictObject({ tail: z.int().min(0).optional(), since: since.optional() });
  return z.object({
    schemaVersion: z.literal("1.0"),
    items: z.array(z.object({ id: pattern, filter: filter.default({}) })),
    encoding: z.literal("none").optional(),
    contentType: z.literal("text").optional(),
  });
}

interface MethodResult {
  /** The device's own, inside the hub's 200. */
  readonly status: number;
  readonly payload: unknown;
}

/** Calls a direct method of the device's agent, of which only GetModuleLogs is implemented. */
export function callAgent(device: EdgeDevice, body: unknown, now: number): MethodResult {
  const { methodName, payload } = checked(callSchema, body);
  if (device.description.state === "offline") {
    throw new HubError(404, "DeviceNotOnline", `The device ${device.description.id} is not connected.`);
  }
  if (methodName !== "GetModuleLogs") {
    return { status: 501, payload: { message: `The sandbox does not implement ${methodName}` } };
  }
  const request = requestSchema(now).safeParse(payload);
  if (!request.success) return { status: 400, payload: { message: describeIssues(request.error) } };

  const logs = Object.entries(device.logs()).flatMap(([id, log]) => {
    const item = request.data.items.find((each) => each.id.test(id));
    return item ? { id, payloadBytes: null, payload: excerpt(log, item.filter, device.describedAt) } : [];
  });
  if (Buffer.byteLength(JSON.stringify(logs)) > MAX_ANSWER_BYTES) {
    throw new HubError(504, "GatewayTimeout", "The device's answer is over 128 KB, and never arrived.");
  }
  return { status: 200, payload: logs };
}

/** A line that does not start with a time counts as written at `writtenAt`. */
function excerpt(log: string, { tail, since = 0 }: { tail?: number; since?: number }, writtenAt: number): string {
  const lines = log.split(/(?<=\n)/).filter((line) => {
    const [, day, time, zone] = LINE_TIME.exec(line) ?? [];
    return (day ? Date.parse(`${day}T${time}${zone}`) : writtenAt) >= since;
  });
  const text = lines.slice(Math.max(0, lines.length - (tail ?? lines.length))).join("");
  if (text.length <= MAX_LOG_LENGTH) return text;
  return `The payload is too large for a direct method. It has ${text.length} bytes, and ${MAX_LOG_LENGTH} fit.`;
}
