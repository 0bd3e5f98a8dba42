import { pageSchema } from "../../api/paging.ts";
import { acceptance } from "../../api/plans.ts";
import {
  applyQuery,
  historyEntrySchema,
  historyQuery,
  reapRequest,
  retryRequest,
  scanSchema,
  tasksetSchema,
  tasksetsQuery,
} from "../../api/tasksets.ts";
import { byId } from "../../api/values.ts";
import { applyFiles } from "../../service/applying.ts";
import { retry } from "../../service/changes.ts";
import { cancel, listHistory, listTasksets, reap, resume, showTaskset } from "../../service/tasksets.ts";
import { OPERATOR, VIEWER } from "../access.ts";
import { API, type App } from "../app.ts";
import { FILES, FILES_LIMIT } from "../bodies.ts";
import { APPLYING, DIRECTING, sendOutcome } from "../outcomes.ts";

const tags = ["tasksets"];
const one = { tags, params: byId, response: { 200: tasksetSchema } };

export function tasksetRoutes(app: App): void {
  app.post(
    `${API}/tasksets`,
    {
      ...FILES_LIMIT,
      schema: {
        ...APPLYING,
        ...FILES,
        tags,
        operationId: "apply",
        summary: "Apply a cluster file",
        querystring: applyQuery,
      },
    },
    (request, reply) =>
      sendOutcome(request, reply, async (call, once) => {
        const { body, query } = request;
        return applyFiles(call, body, query, { accept: query.accept, once });
      }),
  );
  app.get(
    `${API}/tasksets`,
    {
      schema: {
        ...VIEWER,
        tags,
        operationId: "listTasksets",
        summary: "Tasksets, newest first",
        querystring: tasksetsQuery,
        response: { 200: pageSchema(tasksetSchema) },
      },
    },
    (request) => listTasksets(request.call(), request.query),
  );
  app.get(
    `${API}/tasksets/:id`,
    { schema: { ...VIEWER, ...one, operationId: "getTaskset", summary: "A taskset, with its tasks and history" } },
    (request) => showTaskset(request.call(), request.params.id),
  );
  app.post(
    `${API}/tasksets/:id/resume`,
    {
      schema: {
        ...OPERATOR,
        ...one,
        operationId: "resumeTaskset",
        summary: "Go on with a paused taskset",
        body: acceptance,
      },
    },
    (request) => resume(request.call(), request.params.id, request.body.accept),
  );
  app.post(
    `${API}/tasksets/:id/retry`,
    {
      schema: {
        ...DIRECTING,
        tags,
        operationId: "retryTaskset",
        summary: "Plan its files again, and apply what is left; one that has succeeded is given back",
        params: byId,
        body: retryRequest,
      },
    },
    (request, reply) =>
      sendOutcome(request, reply, (call, once) => retry(call, request.params.id, { ...request.body, once })),
  );
  app.post(
    `${API}/tasksets/:id/cancel`,
    {
      schema: {
        ...OPERATOR,
        ...one,
        operationId: "cancelTaskset",
        summary: "Start nothing more, and free the cluster",
      },
    },
    (request) => cancel(request.call(), request.params.id),
  );
  app.post(
    `${API}/tasksets/reap`,
    {
      schema: {
        ...OPERATOR,
        tags,
        operationId: "reapTasksets",
        summary: "Have the reaper scan now",
        body: reapRequest,
        response: { 200: scanSchema },
      },
    },
    (request) => reap(request.call(), request.body),
  );
  app.get(
    `${API}/history`,
    {
      schema: {
        ...VIEWER,
        tags,
        operationId: "listHistory",
        summary: "Who did what, newest first",
        querystring: historyQuery,
        response: { 200: pageSchema(historyEntrySchema) },
      },
    },
    (request) => listHistory(request.call(), request.query),
  );
}
