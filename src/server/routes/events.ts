import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { type TasksetReply, tasksetSchema } from "../../api/tasksets.ts";
import { byId } from "../../api/values.ts";
import { isActive } from "../../model/taskset.ts";
import { authenticate } from "../../service/principals.ts";
import { Rejection } from "../../service/rejection.ts";
import { showTaskset } from "../../service/tasksets.ts";
import { tokenIn, VIEWER } from "../access.ts";
import { API, type App } from "../app.ts";

/** The work may be on any replica, so it is the database that is watched. */
const LOOK_MS = 500;
/** Proxies close a silent connection. The token is checked again as often. */
const PULSE_MS = 10_000;
const MAX_STREAMS_EACH = 200;

async function* eventsOf(request: FastifyRequest, first: TasksetReply, signal: AbortSignal): AsyncGenerator<string> {
  let [taskset, sent, pulsedAt] = [first, "", performance.now()];
  try {
    for (;;) {
      const data = JSON.stringify(tasksetSchema.parse(taskset));
      if (data !== sent) yield `event: taskset\ndata: ${data}\n\n`;
      sent = data;
      if (!isActive(taskset.status)) return;
      await setTimeout(LOOK_MS, undefined, { signal });
      if (performance.now() - pulsedAt > PULSE_MS) {
        request.principal = await authenticate(request.call(), tokenIn(request));
        pulsedAt = performance.now();
        yield ": alive\n\n";
      }
      taskset = await showTaskset(request.call(), first.id);
    }
  } catch (error) {
    // The stream just ends. Whoever asks again is told why, or reaches another replica.
    if (!signal.aborted) request.log.warn({ err: error });
  }
}

export function eventRoutes(app: App): void {
  const open = new Map<AbortController, string>();
  app.addHook("preClose", async () => {
    for (const stream of open.keys()) stream.abort();
  });
  const events = z.string().describe("Events named `taskset`, each with all of it, at first and whenever it changes.");
  app.get(
    `${API}/tasksets/:id/events`,
    {
      schema: {
        ...VIEWER,
        tags: ["tasksets"],
        operationId: "watchTaskset",
        summary: "Follow a taskset until it ends, as server-sent events",
        params: byId,
        response: { 200: { content: { "text/event-stream": { schema: events } } } },
      },
    },
    async (request, reply) => {
      const first = await showTaskset(request.call(), request.params.id);
      const { id } = request.principal;
      if ([...open.values()].filter((each) => each === id).length >= MAX_STREAMS_EACH) {
        throw new Rejection("crowded", `Your token has ${MAX_STREAMS_EACH} streams open. Close some, or poll.`);
      }
      const stream = new AbortController();
      const body = Readable.from(eventsOf(request, first, stream.signal));
      open.set(stream, id);
      body.once("close", () => open.delete(stream));
      reply.raw.once("close", () => stream.abort());
      if (reply.raw.destroyed) stream.abort();
      return reply
        .type("text/event-stream")
        .header("x-accel-buffering", "no")
        .send(body as never);
    },
  );
}
