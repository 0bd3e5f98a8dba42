import type { Access } from "./access.ts";
import { type ApiReply, type ApiRequest, bodyOf } from "./api.ts";
import type { List } from "./objects.ts";

/** One cluster's Kubernetes, of either kind. */
export interface Kubernetes {
  /** Where clients reach it. */
  readonly access: Access;
  /** Set if it is real: the API server's own address. */
  readonly upstream?: Access;
  /** In memory it answers at once. */
  send(request: ApiRequest): ApiReply | Promise<ApiReply>;
}

/**
 * Something that the sandbox does to a cluster. It is a generator, not an async function, so that in memory it can be
 * played to the present within one request, and against a real cluster can wait for each reply.
 */
export type Work<Result = void> = Generator<ApiRequest | { readonly pauseMs: number }, Result, ApiReply>;

export function* pause(pauseMs: number): Work {
  if (pauseMs > 0) yield { pauseMs };
}

export function* list<Item>(path: string): Work<Item[]> {
  return bodyOf<List<Item>>(yield { method: "GET", path }).items;
}

/** Throws unless the request succeeds, or its object is gone. */
export function* unlessGone(request: ApiRequest): Work {
  const reply = yield request;
  if (reply.status !== 404) bodyOf(reply);
}

const NO_REPLY: ApiReply = { status: 204, body: undefined };

/** Takes the work as far as it goes without waiting, before it returns. `after` keeps the time. */
export function perform(
  work: Work,
  kubernetes: Kubernetes,
  after: (ms: number, resume: () => void) => void,
): Promise<void> {
  function send(request: ApiRequest): ApiReply | Promise<ApiReply> {
    try {
      return kubernetes.send(request);
    } catch (error) {
      // So that the work hears of it, as it does of a broken connection.
      return Promise.reject(error);
    }
  }
  return new Promise((resolve, reject) => {
    function advance(resume: () => ReturnType<Work["next"]>): void {
      try {
        for (let step = resume(); !step.done; ) {
          if ("pauseMs" in step.value) return void after(step.value.pauseMs, () => advance(() => work.next(NO_REPLY)));
          const reply = send(step.value);
          if (reply instanceof Promise) {
            return void reply.then(
              (late) => advance(() => work.next(late)),
              (error) => advance(() => work.throw(error)),
            );
          }
          step = work.next(reply);
        }
        resolve();
      } catch (error) {
        reject(error);
      }
    }
    advance(() => work.next(NO_REPLY));
  });
}
