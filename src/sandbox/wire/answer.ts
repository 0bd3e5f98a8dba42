import { z } from "zod";
import type { Cloud } from "../cloud/cloud.ts";
import type { Region } from "../cloud/region.ts";
import type { Fault } from "../faults.ts";
import { hasExpired, type Session } from "../sts/sessions.ts";
import { AwsError } from "./aws-error.ts";
import type { Call, DecodedRequest, Reply, Service } from "./service.ts";

interface Circumstances {
  readonly cloud: Cloud;
  readonly region: Region;
  readonly session: Session | undefined;
  readonly tinyPages: boolean;
  readonly fault: Fault["kind"] | undefined;
}

const TINY_PAGE = 2;

/** Runs one call, and encodes its output or its error. */
export function answer(service: Service, request: DecodedRequest, circumstances: Circumstances): Reply {
  const { action, handler, input } = request;
  const { cloud, region, session, tinyPages } = circumstances;
  try {
    throwInjectedError(service, action, circumstances);
    if (!handler) throw service.errors.unknownAction(`The sandbox does not implement ${action}`);
    cloud.timeline.settle();
    const page = pager(action, tinyPages, service.errors.badPageToken);
    return service.encode(handler(input, { cloud, region, session, action, now: cloud.now(), page }), action);
  } catch (error) {
    if (error instanceof AwsError) return service.encodeError(error);
    if (!(error instanceof z.ZodError)) throw error;
    return service.encodeError(service.errors.invalidInput(error.issues.map(explain).join("; "), action));
  }
}

function throwInjectedError(
  { name, errors }: Service,
  action: string,
  { cloud, fault, region, session }: Circumstances,
): void {
  if (fault === "throttle") throw errors.throttled;
  if (fault === "server-error") throw errors.serverError;
  if (fault === "expired-token" || (session && hasExpired(session))) throw errors.expiredToken;
  if (fault === "deny" || (!session && cloud.sessions.userIsConfined && name !== "sts")) {
    throw errors.denied(
      `User: ${session?.arn ?? region.callerArn} is not authorized to perform: ${name}:${action} on resource: * ` +
        `because no identity-based policy allows the ${name}:${action} action`,
    );
  }
}

/** Schemas are strict, so that a parameter which the sandbox would ignore is refused instead. */
function explain(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys") {
    const names = issue.keys.map((key) => [...issue.path, key].join("."));
    return `The sandbox does not implement the parameter ${names.join(", ")}`;
  }
  const reason = issue.code === "invalid_key" ? issue.issues.map(({ message }) => message).join(", ") : issue.message;
  return `Value at '${issue.path.join(".") || "request"}' failed to satisfy constraint: ${reason}`;
}

function pager(action: string, tinyPages: boolean, badToken: AwsError): Call["page"] {
  return (items, { token, size }) => {
    const [issuer, offset] = token ? Buffer.from(token, "base64").toString().split(":") : [action, "0"];
    const start = Number(offset);
    if (issuer !== action || !Number.isInteger(start) || start < 0) throw badToken;
    const end = start + (tinyPages ? Math.min(size, TINY_PAGE) : size);
    return [items.slice(start, end), end < items.length ? btoa(`${action}:${end}`) : undefined];
  };
}
