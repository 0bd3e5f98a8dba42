import { DaytwoError } from "./errors.ts";

/** `busy` and `transient` pass by themselves. `rejected` is the service's last word on the request. */
export type Trouble = "credentials" | "denied" | "not-found" | "busy" | "transient" | "rejected";

/** A call to AWS or Kubernetes that failed. */
export class ServiceError extends DaytwoError {
  override readonly name: string = "ServiceError";
  readonly trouble: Trouble;

  constructor(message: string, trouble: Trouble) {
    super(message);
    this.trouble = trouble;
  }
}

export const hasTrouble = (error: unknown, ...troubles: Trouble[]): error is ServiceError =>
  error instanceof ServiceError && troubles.includes(error.trouble);

/** Undefined if the service says that there is no such thing. Any other error is thrown. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasTrouble(error, "not-found")) return undefined;
    throw error;
  }
}
