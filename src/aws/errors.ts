import { ServiceError, type Trouble } from "../model/trouble.ts";

interface SdkError extends Error {
  readonly code?: string;
  readonly $metadata?: { readonly httpStatusCode?: number };
}

const TROUBLES: readonly [Trouble, RegExp][] = [
  [
    "credentials",
    /ProviderError$|^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|AuthFailure|RequestExpired|InvalidSignature|SignatureDoesNotMatch)/,
  ],
  ["denied", /^(AccessDenied|UnauthorizedOperation)/],
  ["not-found", /NotFound|^NoSuchEntity/],
  ["busy", /^(ResourceInUse|ConcurrentModification)|AlreadyExists/],
  ["transient", /^(Throttling|TooManyRequests|RequestLimitExceeded|RequestTimeout|TimeoutError)/],
];

function troubleOf({ name, code, $metadata }: SdkError): Trouble {
  const named = TROUBLES.find(([, pattern]) => pattern.test(name));
  if (named) return named[0];
  const status = $metadata?.httpStatusCode ?? 0;
  const networkFailed = /^E[A-Z]+(_AGAIN)?$/.test(code ?? "");
  return networkFailed || status === 429 || status >= 500 ? "transient" : "rejected";
}

/** An error of the SDK in plain words, with what to do. `action` is the call's IAM action. */
export function explain(error: SdkError, action: string): ServiceError {
  const trouble = troubleOf(error);
  const said = (error.message || error.code || error.name).replace(/\.?\s*$/, ".");
  // The call may need a second permission, such as iam:PassRole, and then AWS names that one.
  const missing = /not authorized to perform:? ([\w-]+:\w+)/.exec(said)?.[1] ?? action;
  const expired = /expired/i.test(`${error.name} ${said}`);
  const messages: Partial<Record<Trouble, string>> = {
    credentials: expired
      ? `Your AWS credentials have expired. Renew them, for example with \`aws sso login\`. AWS said: ${said}`
      : `There are no valid AWS credentials. Sign in, or choose a profile with --profile or AWS_PROFILE. ${said}`,
    denied: `Your AWS identity lacks the IAM action ${missing}. Add it to the identity's policy. AWS said: ${said}`,
    transient: `${action} did not get through: ${said} Check the connection to AWS, or try again shortly.`,
  };
  return new ServiceError(messages[trouble] ?? `${action} was rejected: ${said}`, trouble);
}

/** The SDK types every field as optional. This is for those without which an answer means nothing. */
export function given<T>(value: T | undefined, what: string): T {
  if (value === undefined) {
    throw new ServiceError(`AWS answered without ${what}. Check the endpoint settings.`, "rejected");
  }
  return value;
}
