import { guardedAws } from "../../aws/guarded.ts";
import { ServiceError } from "../../model/trouble.ts";
import type { Reach } from "./task.ts";

// A worker can freeze between its last look at its leases and a call, which then goes out when it wakes. No lease stops
// that. So a call that would do harm if it came late leaves a notice first, and whoever takes over heeds it.

/** AWS refuses a request that was signed longer ago. Some services allow only five minutes. */
const SIGNATURE_LIFE_MS = 15 * 60_000;
/** A notice covers the calls that are signed within this time of the work's start. Later, it has to look again. */
const WINDOW_MS = 2 * 60_000;

export interface Notice {
  readonly of: RegExp;
  /** Says, where any machine will see it, that such a call may arrive until then, by the API server's clock. */
  post(until: number): Promise<void>;
  /** Puts back what was there, which may be the notice of an earlier worker. */
  withdraw(): Promise<void>;
}

/** The notice stays only if the worker does not live to see the work end, or may no longer write by then. */
export async function givingNotice<Context extends Reach, T>(
  context: Context,
  notice: Notice,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const { kube } = context;
  const signBy = kube.now() + WINDOW_MS;
  let isPosted = false;
  const post = async (action: string): Promise<void> => {
    if (isPosted || !notice.of.test(action)) return;
    isPosted = true;
    await notice.post(signBy + SIGNATURE_LIFE_MS);
  };
  const barUncovered = async (action: string): Promise<void> => {
    if (notice.of.test(action) && kube.now() > signBy) {
      throw new ServiceError(`${action} was held up for too long to be sent.`, "busy");
    }
  };
  try {
    return await work({ ...context, aws: guardedAws(guardedAws(context.aws, barUncovered), post, "initialize") });
  } finally {
    // One that cannot be withdrawn runs out.
    if (isPosted) await notice.withdraw().catch(() => undefined);
  }
}
