import { EventEmitter } from "node:events";
import { HttpResponse } from "@smithy/core/protocols";

/** AWS refuses a request that was signed longer ago. The sandbox does the same with a Kubernetes token. */
const SIGNATURE_LIFE_MS = 15 * 60_000;
const AWS_TIMEOUT_MS = 30_000;
const READS = /^(GET |Describe|List|Get|AssumeRole)|\/insights$|reviews$|dryRun=/;

const failure = (message, fields) => Object.assign(new Error(message), fields);
const hungUp = () => failure("socket hang up", { code: "ECONNRESET" });

/** Carries calls to the sandbox's own servers without a socket. The call and its reply are an event each. */
export class Network {
  servers = [];
  /** Told as a process lets go of a call, and as the sandbox has dealt with it. */
  onSent = (_call) => {};
  onServed = (_call) => {};
  #scheduler;
  #random;
  sandbox = undefined;

  constructor(scheduler, random) {
    this.#scheduler = scheduler;
    this.#random = random;
  }

  toAws({ method, port, path, query = {}, headers, body = "" }) {
    const text = typeof body === "string" ? body : new TextDecoder().decode(body);
    const search = new URLSearchParams(
      Object.entries(query).flatMap(([key, values]) => [values].flat().map((value) => [key, value])),
    );
    const url = search.size > 0 ? `${path}?${search}` : path;
    const name = /(?:^|&)Action=(\w+)/.exec(text)?.[1] ?? headers["x-amz-target"]?.split(".")[1] ?? `${method} ${path}`;
    return new Promise((resolve, reject) =>
      this.#send(
        { name, port, method, url, headers, body: text, validFor: SIGNATURE_LIFE_MS, timeoutMs: AWS_TIMEOUT_MS },
        {
          answered: ({ status, ...reply }) => resolve({ response: new HttpResponse({ statusCode: status, ...reply }) }),
          dropped: () => reject(Object.assign(hungUp(), { name: "TimeoutError" })),
          timedOut: () => reject(failure("The request timed out", { name: "TimeoutError", code: "ETIMEDOUT" })),
        },
      ),
    );
  }

  /** As much of a `ClientRequest` as daytwo uses. */
  toKubernetes({ port, pathname, search }, { method, headers }, onResponse) {
    const silence = {};
    const request = Object.assign(new EventEmitter(), {
      destroy() {},
      setTimeout(timeoutMs, timedOut) {
        Object.assign(silence, { timeoutMs, timedOut });
        return request;
      },
      end: (body = "") => {
        const url = pathname + search;
        const name = `${method} ${url.replace(/^(\/[^/]+){2}|[?&]limit=\d+/g, "")}`;
        request.emit("finish");
        this.#send(
          { name, port, method, url, headers, body, validFor: Infinity, timeoutMs: silence.timeoutMs },
          {
            answered: ({ status, headers, body }) => onResponse(Object.assign([body], { statusCode: status, headers })),
            dropped: () => request.emit("error", hungUp()),
            timedOut: silence.timedOut,
          },
        );
      },
    });
    return request;
  }

  #send(request, { answered, dropped, timedOut }) {
    const scheduler = this.#scheduler;
    const process = scheduler.caller();
    const call = { ...request, process, sentAt: scheduler.now, changing: !READS.test(request.name), fault: undefined };
    const latency = () => this.#random.between(1, this.#random.chance(0.005) ? 1500 : 40);
    const reply = (ms, run) => scheduler.after(ms, { kind: "reply", process, call, run });
    const run = async () => {
      if (scheduler.now - call.sentAt > call.validFor) call.fault = "expired-token";
      if (call.fault === "hang") return void reply(call.timeoutMs, timedOut);
      const remove = call.fault && this.sandbox.inject({ action: "*", kind: call.fault, times: 1 });
      const answer = await this.#serve(call);
      remove?.();
      this.onServed(Object.assign(call, { status: answer?.status }));
      reply(latency(), answer ? () => answered(answer) : dropped);
    };
    this.onSent(call);
    // It is the process's event, so a process that freezes now has its call arrive when it wakes.
    scheduler.after(latency(), { kind: "call", process, call, run });
  }

  /** Gives nothing if the server hangs up. */
  #serve({ port, method, url, headers, body }) {
    const server = this.servers.find((each) => each.address()?.port === Number(port));
    return new Promise((resolve) => {
      const head = { status: 200, headers: {} };
      const outgoing = {
        setHeader: (name, value) => Object.assign(head.headers, { [name.toLowerCase()]: value }),
        writeHead(status, more) {
          Object.assign(head, { status, headers: { ...head.headers, ...more } });
          return outgoing;
        },
        end: (text = "") => resolve({ ...head, body: Buffer.from(text) }),
        destroy: () => resolve(undefined),
      };
      server.emit("request", Object.assign([Buffer.from(body)], { method, url, headers }), outgoing);
    });
  }
}
