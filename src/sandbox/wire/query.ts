import { randomUUID } from "node:crypto";
import { AwsError, EXPIRED_TOKEN } from "./aws-error.ts";
import { formDecoder } from "./form-decoder.ts";
import type { GeneralErrors, Handlers, Service } from "./service.ts";
import { xmlReply } from "./xml.ts";

export const validationError = (message: string): AwsError => new AwsError(400, "ValidationError", message);

const errors: GeneralErrors = {
  throttled: new AwsError(400, "Throttling", "Rate exceeded"),
  serverError: new AwsError(500, "InternalFailure", "An internal error occurred."),
  expiredToken: new AwsError(403, "ExpiredToken", EXPIRED_TOKEN),
  badPageToken: validationError("Invalid Marker."),
  denied: (explanation) => new AwsError(403, "AccessDenied", explanation),
  unknownAction: (message) => new AwsError(400, "InvalidAction", message),
  invalidInput: validationError,
};

/** AWS's query protocol, which IAM, STS and Auto Scaling speak. */
export function queryProtocol(namespace: string, handlers: Handlers): Omit<Service, "name"> {
  return {
    errors,
    decode: formDecoder(handlers),
    encode: (output, action) =>
      xmlReply(
        200,
        { root: `${action}Response`, namespace },
        { [`${action}Result`]: output, ResponseMetadata: { RequestId: randomUUID() } },
      ),
    encodeError: ({ status, code, message }) =>
      xmlReply(
        status,
        { root: "ErrorResponse", namespace },
        {
          Error: { Type: status < 500 ? "Sender" : "Receiver", Code: code, Message: message },
          RequestId: randomUUID(),
        },
      ),
  };
}
