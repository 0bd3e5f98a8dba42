import { AwsError, EXPIRED_TOKEN } from "./aws-error.ts";
import type { GeneralErrors, Handlers, Reply, Service } from "./service.ts";

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `JSON.stringify` has already made a string of a date by the time it calls this, so look at the holder. */
function datesAsEpochSeconds(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / 1000 : value;
}

export function jsonReply(output: object, contentType = "application/json"): Reply {
  return { status: 200, headers: { "content-type": contentType }, body: JSON.stringify(output, datesAsEpochSeconds) };
}

export function jsonError({ status, code, message }: AwsError): Reply {
  const { headers, body } = jsonReply({ message });
  return { status, headers: { ...headers, "x-amzn-errortype": code }, body };
}

export const JSON_ERRORS: GeneralErrors = {
  throttled: new AwsError(400, "ThrottlingException", "Rate exceeded"),
  serverError: new AwsError(500, "InternalServerError", "An error occurred on the server side."),
  expiredToken: new AwsError(400, "ExpiredTokenException", EXPIRED_TOKEN),
  badPageToken: new AwsError(400, "InvalidNextToken", "The specified token isn't valid."),
  denied: (explanation) => new AwsError(400, "AccessDeniedException", explanation),
  unknownAction: (message) => new AwsError(400, "UnknownOperationException", message),
  invalidInput: (message) => new AwsError(400, "ValidationException", message),
};

const JSON_1_1 = "application/x-amz-json-1.1";

/** AWS's JSON 1.1 protocol, which names the action in a header. */
export function jsonProtocol(handlers: Handlers): Pick<Service, "decode" | "encode" | "encodeError"> {
  const byAction = new Map(Object.entries(handlers));
  return {
    decode({ headers, body }) {
      const action = String(headers["x-amz-target"] ?? "").replace(/^.*\./, "");
      return { action, handler: byAction.get(action), input: parseJson(body) };
    },
    encode: (output) => jsonReply(output, JSON_1_1),
    encodeError: ({ status, code, message }) => ({ ...jsonReply({ __type: code, message }, JSON_1_1), status }),
  };
}
