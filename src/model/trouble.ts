import { DaytwoError } from "./errors.ts";

/** `busy` and `transient` pass by themselves. `rejected` is the service's last word on the request. */
export type Trouble = "credentials" | "denied" | "not-found" | "busy" | "transient" | "rejected";

export interface Circumstances {
  /** No change was refused: the call was a read, or the service itself did not answer it. */
  readonly inconclusive?: boolean;
  /** How long the service has asked to be left alone. */
  readonly retryAfterMs?: number;
}

/** A call to AWS or Kubernetes that failed. */
export class ServiceError extends DaytwoError {
  override readonly name: string = "ServiceError";
  readonly trouble: Trouble;
  readonly inconclusive: boolean;
  readonly retryAfterMs: number;

  constructor(message: string, trouble: Trouble, { inconclusive = false, retryAfterMs = 0 }: Circumstances = {}) {
    super(message);
    this.trouble = trouble;
    this.inconclusive = inconclusive;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The header gives either seconds or a date. */
export function retryAfterMsOf(header = ""): number {
  const ms = /^[\d.]+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now();
  return Math.max(0, ms || 0);
}

/** Whether a failed call says nothing about the task that made it. */
export const isSetback = (error: unknown): error is ServiceError =>
  hasTrouble(error, "transient", "busy", "credentials") || (error instanceof ServiceError && error.inconclusive);

/** For what a read has not found. It may only just have been made, so a task waits a while before it believes that. */
export const gone = (message: string): ServiceError => new ServiceError(message, "not-found", { inconclusive: true });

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
